"""Reads and staged writes of a warehouse's tables and document snapshots."""

import io
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import cast

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from cbtext_spark.errors import UserError
from cbtext_spark.hashing import compute_digest
from cbtext_spark.io.filesystem import (
    FileSystem,
    S3FileSystem,
    is_remote,
    open_filesystem,
    to_absolute_uri,
)
from cbtext_spark.io.sql_dialects import get_scheme
from cbtext_spark.spark import jars, session
from cbtext_spark.spark.arrow import Columns
from cbtext_spark.spark.batches import Batches, to_table
from cbtext_spark.warehouse.arrow_store import ArrowTableStore
from cbtext_spark.warehouse.local_store import LocalTableStore
from cbtext_spark.warehouse.manifest import MANIFEST_FILE, PendingWrite
from cbtext_spark.warehouse.migrations import parse_manifest
from cbtext_spark.warehouse.schema import Table, to_arrow_type
from cbtext_spark.warehouse.spark_store import Rows, SparkTableStore

SNAPSHOT_DIRECTORY = "_snapshots"


class Warehouse:
    """A directory of Delta tables and their manifest.

    Writes are staged and listed in `manifest.pending_writes`. Reads through this object see them
    at once; other readers see them after `Transaction` has committed.
    """

    def __init__(self, store: SparkTableStore, tables: Iterable[Table]) -> None:
        self.store, self.root, self.filesystem = store, store.root, store.filesystem
        self.tables = {table.name: table for table in tables}
        self._snapshots: dict[str, pd.DataFrame] = {}
        self._data_changes: dict[tuple[str, int, int | None], bool] = {}
        self.load_manifest()

    @property
    def spark(self) -> SparkSession:
        """The Spark session, which starts on first use."""
        return self.store.get_session()

    def load_manifest(self) -> None:
        """Read the committed manifest. One of an earlier format is converted in memory."""
        uri = f"{self.root}/{MANIFEST_FILE}"
        exists = self.filesystem.exists(uri)
        self.stored_manifest = self.filesystem.read_bytes(uri) if exists else None
        self.manifest = parse_manifest(self.stored_manifest, self.root)

    def has_table(self, table: Table) -> bool:
        is_pending = table.name in self.manifest.pending_writes
        return is_pending or self.store.get_version(table) is not None

    def is_modified(self, table: Table) -> bool:
        """Return whether another tool changed `table` since a stage last accounted for it."""
        version = self.manifest.table_versions.get(table.name)
        if version is None:
            return False
        key = table.name, version, self.store.get_version(table)
        if key not in self._data_changes:
            self._data_changes[key] = self.store.has_data_changes(table, version)
        return self._data_changes[key]

    def accept_version(self, table: Table) -> None:
        """Record the published version of `table` as accounted for."""
        self.manifest.table_versions.pop(table.name, None)
        if (version := self.store.get_version(table)) is not None:
            self.manifest.table_versions[table.name] = version

    def read(self, table: Table, doc_ids: Collection[str] | None = None) -> DataFrame:
        """Return the rows of `table`, or only those of `doc_ids`; none if it does not exist."""
        rows = self.store.read(table, self.manifest.pending_writes.get(table.name))
        return self.store.select_documents(rows, doc_ids)

    def read_pandas(
        self,
        table: Table,
        columns: Sequence[str] | None = None,
        doc_ids: Collection[str] | None = None,
    ) -> pd.DataFrame:
        """Return `columns` of `table` on the driver, in key order. For text, give a few `doc_ids`."""
        columns = columns or [column.name for column in table.stored_columns]
        rows = self.stream(table, columns, doc_ids).read_all().to_pandas()
        return rows.sort_values([name for name in table.key if name in columns], ignore_index=True)

    def scan(
        self, table: Table, columns: Sequence[str], doc_ids: Collection[str] | None = None
    ) -> Batches:
        """Return `columns` of `table` as Arrow batches on the executors."""
        return self.store.scan(
            table, self.manifest.pending_writes.get(table.name), columns, doc_ids
        )

    def map_batches[T](
        self,
        table: Table,
        columns: Sequence[str],
        doc_ids: Collection[str] | None,
        function: Callable[[pa.RecordBatch], T],
    ) -> Iterator[T]:
        """Yield the result of `function` for each batch of `columns`; all reading commands use it.

        If Arrow can read the storage, the batches pass through this process and no JVM starts.
        Otherwise `function` runs on the executors.
        """
        pending = self.manifest.pending_writes.get(table.name)
        return self.store.map_batches(table, pending, columns, doc_ids, function)

    def stream(
        self, table: Table, columns: Sequence[str], doc_ids: Collection[str] | None = None
    ) -> pa.RecordBatchReader:
        """Return `columns` of `table`, of which this process holds a few batches at a time."""
        schema = table.select_schema(columns)
        batches = self.map_batches(table, columns, doc_ids, lambda batch: batch.cast(schema))
        return pa.RecordBatchReader.from_batches(schema, batches)

    def map_rows(
        self,
        table: Table,
        columns: Sequence[str],
        doc_ids: Collection[str] | None,
        function: Callable[[pa.RecordBatch], Columns],
        result_types: Mapping[str, str],
        limit: int | None = None,
    ) -> pd.DataFrame:
        """Return up to `limit` rows that `function` gives; `result_types` are their SQL types."""
        schema = pa.schema({name: to_arrow_type(kind) for name, kind in result_types.items()})
        parts, row_count = [schema.empty_table()], 0
        for part in self.map_batches(table, columns, doc_ids, function):
            parts.append(to_table(part, schema))
            if limit and (row_count := row_count + len(parts[-1])) >= limit:
                break
        return pa.concat_tables(parts)[:limit].to_pandas()

    def overwrite(self, table: Table, rows: Rows, made_by: str | None) -> int:
        """Stage `rows` as the content of `table`, and return their count."""
        files, row_count = self.store.stage_rows(table, rows, made_by)
        self.manifest.pending_writes[table.name] = PendingWrite(overwrite=True, files=files)
        return row_count

    def append(self, table: Table, rows: Rows, made_by: str | None) -> int:
        """Stage `rows` as an addition to `table`, and return their count."""
        files, row_count = self.store.stage_rows(table, rows, made_by)
        pending = self.manifest.pending_writes.setdefault(table.name, PendingWrite(overwrite=False))
        pending.files += files
        return row_count

    def retain_rows(self, table: Table, doc_ids: Collection[str], model: str | None = None) -> None:
        """Stage the deletion of all rows but those of `doc_ids`, within `model` if it is given."""
        if self.has_table(table) and (len(doc_ids) or model):
            rows = self.store.retain_rows(self.read(table), set(doc_ids), model)
            self.overwrite(table, rows, None)
        else:
            self.overwrite(table, pd.DataFrame(), None)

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


@contextmanager
def open_warehouse(
    location: str | Path,
    tables: Iterable[Table],
    spark: SparkSession | None = None,
    other_uris: Sequence[str] = (),
    is_read_only: bool = False,
) -> Iterator[Warehouse]:
    """Open the warehouse at `location`, and restore the session's configuration afterwards.

    `other_uris` are the inputs and outputs of the command, which may need additional jars.
    """
    root = to_absolute_uri(location)
    with ExitStack() as resources:

        @cache
        def get_session() -> SparkSession:
            s3 = any(uri.startswith(("s3:/", "s3a:/")) for uri in (root, *other_uris))
            coordinates = jars.list_coordinates(s3=s3, databases=list(map(get_scheme, other_uris)))
            session.validate_session(active := spark or session.get_session(coordinates))
            resources.enter_context(session.apply_working_conf(active))
            return active

        # A session may have credentials and endpoints that only Hadoop knows.
        if is_read_only and root.startswith("s3a:") and not (spark or session.has_session()):
            reader = cast(FileSystem, S3FileSystem(root))  # it lacks the methods that write
            yield Warehouse(ArrowTableStore(root, reader, get_session), tables)
            return
        store_type = SparkTableStore if is_remote(root) else LocalTableStore
        filesystem = open_filesystem(root, get_session)
        yield Warehouse(store_type(filesystem.qualify_uri(root), filesystem, get_session), tables)


def require_shared_storage(warehouse: Warehouse) -> None:
    """Raise unless the executors can access the warehouse; each would write to its local disk."""
    if is_remote(warehouse.root) or session.is_local(warehouse.spark):
        return
    directory, context = warehouse.root, warehouse.spark.sparkContext
    tasks = context.parallelize(range(context.defaultParallelism))
    if not all(tasks.map(lambda _: Path(directory).is_dir()).collect()):
        raise UserError(
            f"The executors cannot access {directory}. Put the warehouse on shared storage "
            "(s3a://, hdfs://, or a directory mounted on every node)."
        )
