"""Reads and staged writes of a warehouse's tables and document snapshots."""

import io
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from cbtext_spark.hashing import compute_digest
from cbtext_spark.spark.arrow import Columns
from cbtext_spark.spark.batches import Batches, to_table
from cbtext_spark.warehouse.manifest import MODIFIED_EXTERNALLY, PendingWrite, read_manifest_file
from cbtext_spark.warehouse.migrations import parse_manifest
from cbtext_spark.warehouse.schema import Table, to_arrow_type
from cbtext_spark.warehouse.storage import (
    DocIds,
    Rows,
    Storage,
    TableReader,
    TableView,
    TableWriter,
)

# Delta operations that leave the rows of the declared columns as they are.
_MAINTENANCE_OPERATIONS = frozenset(
    {"OPTIMIZE", "VACUUM START", "VACUUM END", "SET TBLPROPERTIES", "UNSET TBLPROPERTIES"}
    | {"ADD COLUMN", "ADD COLUMNS", "ADD CONSTRAINT", "DROP CONSTRAINT", "CHANGE COLUMN"}
    | {"CLUSTER BY", "UPGRADE PROTOCOL", "ADD FEATURE", "ROW TRACKING BACKFILL"}
)
SNAPSHOT_DIRECTORY = "_snapshots"


class Warehouse:
    """A directory of Delta tables and their manifest.

    Writes are staged and listed in `manifest.pending_writes`. Reads through this object see them
    at once; other readers see them after `Transaction` has published them all.

    Without a `writer`, every read sees the tables of one commit, even while another process writes.
    """

    def __init__(
        self,
        storage: Storage,
        reader: TableReader,
        writer: TableWriter | None,
        tables: Iterable[Table],
    ) -> None:
        self.storage = storage
        self.root = storage.root
        self.filesystem = storage.filesystem
        self.tables = {table.name: table for table in tables}
        self._reader = reader
        self._writer = writer
        self._snapshots: dict[str, pd.DataFrame] = {}
        self._pinned_versions: dict[str, int | None] = {}
        self._data_commit_counts: dict[tuple[str, int, int], int] = {}
        self.load_manifest()

    @property
    def spark(self) -> SparkSession:
        """The Spark session, which starts on first use."""
        return self.storage.get_session()

    @property
    def writer(self) -> TableWriter:
        assert self._writer, "the warehouse is open for reading"
        return self._writer

    def load_manifest(self) -> None:
        """Read the committed manifest. One of an earlier format is converted in memory."""
        self.stored_manifest = read_manifest_file(self.filesystem, self.root)
        self.manifest = parse_manifest(self.stored_manifest, self.root)
        self.is_publishing = bool(self.manifest.pending_writes)
        self._reads_previous_commit = not self._writer and self.manifest.previous is not None
        if self._reads_previous_commit and self.manifest.previous:
            self.manifest = self.manifest.previous

    def get_version(self, table: Table) -> int | None:
        """Return the Delta version of `table` that this command reads, or None if it has none."""
        if self._writer:
            return self.storage.get_version(table)
        if table.name not in self._pinned_versions:
            self._pinned_versions[table.name] = self._find_committed_version(table)
        return self._pinned_versions[table.name]

    def _find_committed_version(self, table: Table) -> int | None:
        latest = self.storage.get_version(table)
        recorded = self.manifest.table_versions.get(table.name)
        if recorded in (latest, MODIFIED_EXTERNALLY):
            return latest
        # A writer replaces the manifest before any table, and other tools never replace it.
        is_by_later_writer = (
            self._reads_previous_commit
            or read_manifest_file(self.filesystem, self.root) != self.stored_manifest
        )
        return recorded if is_by_later_writer else latest

    def has_table(self, table: Table) -> bool:
        return table.name in self.manifest.pending_writes or self.get_version(table) is not None

    def is_modified(self, table: Table) -> bool:
        """Return whether another tool changed `table` since a stage last accounted for it."""
        recorded = self.manifest.table_versions.get(table.name)
        if recorded is None:
            return False
        version = self.get_version(table)
        if recorded == MODIFIED_EXTERNALLY or version is None or version < recorded:
            return True
        return self.count_data_commits(table, recorded, version) > 0

    def count_data_commits(self, table: Table, since_version: int, latest_version: int) -> int:
        """Return the number of commits after `since_version` that may have changed rows."""
        key = table.name, since_version, latest_version
        commit_count = latest_version - since_version
        if key not in self._data_commit_counts:
            operations = self._reader.list_operations(table, commit_count) if commit_count else []
            maintenance_count = sum(name in _MAINTENANCE_OPERATIONS for name in operations)
            self._data_commit_counts[key] = commit_count - maintenance_count
        return self._data_commit_counts[key]

    def accept_version(self, table: Table) -> None:
        """Record the published version of `table` as accounted for."""
        self.manifest.table_versions.pop(table.name, None)
        if (version := self.get_version(table)) is not None:
            self.manifest.table_versions[table.name] = version

    def _get_view(self, table: Table) -> TableView:
        pending = self.manifest.pending_writes.get(table.name, PendingWrite(overwrite=False))
        version = None if pending.overwrite else self.get_version(table)
        return TableView(table, version, [f"{self.root}/{path}" for path in pending.files])

    def read_frame(self, table: Table, doc_ids: DocIds = None) -> DataFrame:
        """Return the rows of `table`, or only those of `doc_ids`; none if it does not exist."""
        return self._reader.read_frame(self._get_view(table), doc_ids)

    def read_pandas(
        self,
        table: Table,
        columns: Sequence[str] | None = None,
        doc_ids: DocIds = None,
    ) -> pd.DataFrame:
        """Return `columns` of `table` on the driver, in key order. For text, give a few `doc_ids`."""
        columns = columns or [column.name for column in table.stored_columns]
        rows = self.stream_batches(table, columns, doc_ids).read_all().to_pandas()
        return rows.sort_values([name for name in table.key if name in columns], ignore_index=True)

    def scan_table(self, table: Table, columns: Sequence[str], doc_ids: DocIds = None) -> Batches:
        """Return `columns` of `table` as Arrow batches on the executors."""
        return self._reader.scan_batches(self._get_view(table), columns, doc_ids)

    def map_batches[T](
        self,
        table: Table,
        columns: Sequence[str],
        doc_ids: DocIds,
        function: Callable[[pa.RecordBatch], T],
    ) -> Iterator[T]:
        """Yield the result of `function` for each batch of `columns`; all reading commands use it.

        If Arrow can read the storage, the batches pass through this process and no JVM starts.
        Otherwise `function` runs on the executors.
        """
        return self._reader.map_batches(self._get_view(table), columns, doc_ids, function)

    def stream_batches(
        self, table: Table, columns: Sequence[str], doc_ids: DocIds = None
    ) -> pa.RecordBatchReader:
        """Return `columns` of `table`, of which this process holds a few batches at a time."""
        schema = table.select_schema(columns)
        batches = self.map_batches(table, columns, doc_ids, lambda batch: batch.cast(schema))
        return pa.RecordBatchReader.from_batches(schema, batches)

    def map_rows(
        self,
        table: Table,
        columns: Sequence[str],
        doc_ids: DocIds,
        function: Callable[[pa.RecordBatch], Columns],
        result_types: Mapping[str, str],
        limit: int | None = None,
    ) -> pd.DataFrame:
        """Return up to `limit` rows that `function` gives; `result_types` are their SQL types."""
        schema = pa.schema({name: to_arrow_type(kind) for name, kind in result_types.items()})
        parts = [schema.empty_table()]
        row_count = 0
        for part in self.map_batches(table, columns, doc_ids, function):
            parts.append(to_table(part, schema))
            if limit and (row_count := row_count + len(parts[-1])) >= limit:
                break
        return pa.concat_tables(parts)[:limit].to_pandas()

    def overwrite_table(self, table: Table, rows: Rows, made_by: str | None) -> int:
        """Stage `rows` as the content of `table`, and return their count."""
        files, row_count = self.writer.stage_rows(table, rows, made_by)
        self.manifest.pending_writes[table.name] = PendingWrite(overwrite=True, files=files)
        return row_count

    def append_rows(self, table: Table, rows: Rows, made_by: str | None) -> int:
        """Stage `rows` as an addition to `table`, and return their count."""
        files, row_count = self.writer.stage_rows(table, rows, made_by)
        pending = self.manifest.pending_writes.setdefault(table.name, PendingWrite(overwrite=False))
        pending.files += files
        return row_count

    def retain_rows(self, table: Table, doc_ids: Collection[str], model: str | None = None) -> None:
        """Stage the deletion of all rows but those of `doc_ids`, within `model` if it is given."""
        if not self.has_table(table) or not (len(doc_ids) or model):
            self.overwrite_table(table, pd.DataFrame(), None)
            return
        rows = self.read_frame(table, set(doc_ids))
        if model is not None:
            is_of_model = F.col("model") == model
            rows = self.read_frame(table).where(~is_of_model).unionByName(rows.where(is_of_model))
        self.overwrite_table(table, rows, None)

    def write_snapshot(self, documents: pd.DataFrame) -> str:
        """Store `documents`, which has `doc_id` and `fingerprint`, and return its content hash."""
        documents = documents.sort_values("doc_id", ignore_index=True)
        snapshot_id = compute_digest(
            documents["doc_id"].tolist(), documents["fingerprint"].tolist()
        )
        if not self.has_snapshot(snapshot_id):
            self.filesystem.write_bytes(self._get_snapshot_uri(snapshot_id), documents.to_parquet())
        self._snapshots[snapshot_id] = documents
        return snapshot_id

    def has_snapshot(self, snapshot_id: str) -> bool:
        return self.filesystem.exists(self._get_snapshot_uri(snapshot_id))

    def read_snapshot(self, snapshot_id: str | None) -> pd.DataFrame:
        """Return a stored snapshot, or an empty one if `snapshot_id` is None or was deleted."""
        if snapshot_id not in self._snapshots:
            if snapshot_id is None or not self.has_snapshot(snapshot_id):
                return pd.DataFrame({"doc_id": [], "fingerprint": []}, dtype=object)
            content = self.filesystem.read_bytes(self._get_snapshot_uri(snapshot_id))
            self._snapshots[snapshot_id] = pd.read_parquet(io.BytesIO(content))
        return self._snapshots[str(snapshot_id)]

    def _get_snapshot_uri(self, snapshot_id: str) -> str:
        return f"{self.root}/{SNAPSHOT_DIRECTORY}/{snapshot_id}.parquet"
