"""Reading of Delta tables with no JVM, on a local path or on S3."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
from deltalake import DeltaTable
from pyspark.sql import DataFrame

from cbtext_spark.io.filesystem import S3FileSystem
from cbtext_spark.spark.batches import Batches, combine_batches
from cbtext_spark.spark.parquet import choose_batch_rows, read_parquet_batches, scan_parquet
from cbtext_spark.spark.session import count_local_cores, is_own_context
from cbtext_spark.warehouse.schema import Table
from cbtext_spark.warehouse.spark_reader import read_parquet_files, select_documents
from cbtext_spark.warehouse.storage import DocIds, Storage, TableReader, TableView

_MAX_THREADS = 4  # each holds a batch, and only Arrow and NumPy release the interpreter lock


class ArrowReader:
    """Reads Parquet files directly. A partitioned table, or one with reader features, goes to
    `fallback`."""

    def __init__(self, storage: Storage, fallback: TableReader) -> None:
        self._storage = storage
        self._fallback = fallback
        self._is_mounted = not isinstance(storage.filesystem, S3FileSystem)

    def read_frame(self, view: TableView, doc_ids: DocIds) -> DataFrame:
        spark = self._storage.get_session()
        # Faster than through Delta, but Databricks refuses to read a table's files as Parquet.
        is_allowed = self._is_mounted and is_own_context(spark.sparkContext)
        uris = self._list_data_files(view) if is_allowed else None
        if uris is None:
            return self._fallback.read_frame(view, doc_ids)
        return select_documents(read_parquet_files(spark, view.table, uris), doc_ids)

    def scan_batches(self, view: TableView, columns: Sequence[str], doc_ids: DocIds) -> Batches:
        uris = self._list_data_files(view) if self._is_mounted else None
        if uris is None:
            return self._fallback.scan_batches(view, columns, doc_ids)
        context = self._storage.get_session().sparkContext
        return scan_parquet(context, uris, view.table.select_schema(columns), doc_ids)

    def map_batches[T](
        self,
        view: TableView,
        columns: Sequence[str],
        doc_ids: DocIds,
        function: Callable[[pa.RecordBatch], T],
    ) -> Iterator[T]:
        uris = self._list_data_files(view)
        if uris is None:
            yield from self._fallback.map_batches(view, columns, doc_ids, function)
            return
        batches = self._read_files(uris, view.table.select_schema(columns), doc_ids)
        batches = combine_batches(batches, choose_batch_rows(columns))  # a row group may be small
        thread_count = min(count_local_cores(), _MAX_THREADS)
        with ThreadPoolExecutor(thread_count) as executor:
            yield from executor.map(function, batches, buffersize=thread_count)

    def list_operations(self, table: Table, limit: int) -> list[str]:
        history = open_delta_table(self._storage, table).history(limit)
        return [commit.get("operation", "") for commit in history]

    def _read_files(
        self, uris: list[str], schema: pa.Schema, doc_ids: DocIds
    ) -> Iterator[pa.RecordBatch]:
        ids = None if doc_ids is None else pa.array(list(doc_ids), pa.string())
        filesystem = self._storage.filesystem
        for uri in uris:
            source = filesystem.open_file(uri) if isinstance(filesystem, S3FileSystem) else uri
            yield from read_parquet_batches(source, schema, ids)

    def _list_data_files(self, view: TableView) -> list[str] | None:
        """Return the Parquet files of `view`, or None if Spark must read the table."""
        if view.version is None:
            return list(view.staged_uris)
        delta = open_delta_table(self._storage, view.table, view.version)
        if not has_plain_layout(delta):
            return None
        directory = f"{self._storage.root}/{view.table.name}"
        paths = pa.table(delta.get_add_actions())["path"].to_pylist()
        return [*sorted(f"{directory}/{unquote(path)}" for path in paths), *view.staged_uris]


def open_delta_table(storage: Storage, table: Table, version: int | None = None) -> DeltaTable:
    """Return `table` at `version`, or at its latest for None."""
    if not isinstance(storage.filesystem, S3FileSystem):
        return DeltaTable(Path(storage.root, table.name).as_uri(), version)
    is_plain_http = os.environ.get("AWS_ENDPOINT_URL", "").startswith("http:")
    options = {"allow_http": str(is_plain_http), "aws_region": storage.filesystem.system.region}
    if "AWS_ACCESS_KEY_ID" not in os.environ:  # with an endpoint, deltalake would skip ~/.aws
        options["AWS_FORCE_CREDENTIAL_LOAD"] = "true"
    return DeltaTable(f"{storage.root}/{table.name}", version, options)


def has_plain_layout(delta: DeltaTable) -> bool:
    return delta.protocol().min_reader_version == 1 and not delta.metadata().partition_columns
