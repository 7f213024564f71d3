"""Reading of Delta tables through Spark, on any Hadoop file system."""

from collections.abc import Callable, Iterator, Sequence

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from cbtext_spark.io.filesystem import escape_glob, to_spark_uri
from cbtext_spark.spark.arrow import to_spark_frame
from cbtext_spark.spark.batches import Batches, to_batches
from cbtext_spark.spark.parquet import choose_batch_rows
from cbtext_spark.warehouse.schema import Table
from cbtext_spark.warehouse.storage import DocIds, Storage, TableView


class SparkReader:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage

    def read_frame(self, view: TableView, doc_ids: DocIds) -> DataFrame:
        rows = read_parquet_files(self._storage.get_session(), view.table, view.staged_uris)
        if view.version is not None:
            published = read_delta_table(self._storage, view.table, view.version)
            rows = published.unionByName(rows) if view.staged_uris else published
        return select_documents(rows, doc_ids)

    def scan_batches(self, view: TableView, columns: Sequence[str], doc_ids: DocIds) -> Batches:
        rows = self.read_frame(view, doc_ids).select(*columns)
        return to_batches(rows, choose_batch_rows(columns))

    def map_batches[T](
        self,
        view: TableView,
        columns: Sequence[str],
        doc_ids: DocIds,
        function: Callable[[pa.RecordBatch], T],
    ) -> Iterator[T]:
        results = self.scan_batches(view, columns, doc_ids).map(function)
        return results.toLocalIterator(prefetchPartitions=True)

    def list_operations(self, table: Table, limit: int) -> list[str]:
        statement = f"DESCRIBE HISTORY {self._storage.get_sql_name(table)} LIMIT {limit}"
        return [row.operation for row in self._storage.get_session().sql(statement).collect()]


def read_delta_table(storage: Storage, table: Table, version: int | None) -> DataFrame:
    """Return `table` at `version`, or at its latest for None; a column that it lacks is null."""
    reader = storage.get_session().read.format("delta")
    if version is not None:
        reader = reader.option("versionAsOf", version)
    frame = reader.load(storage.get_table_uri(table))
    return frame.select(
        [
            F.col(name) if name in frame.columns else F.lit(None).cast(sql_type).alias(name)
            for name, sql_type, _ in table.stored_columns
        ]
    )


def read_parquet_files(spark: SparkSession, table: Table, uris: Sequence[str]) -> DataFrame:
    """Return the rows in the files `uris`, with the declared columns of `table`."""
    if not uris:
        nulls = (F.lit(None).cast(kind).alias(name) for name, kind, _ in table.stored_columns)
        return spark.range(0, numPartitions=1).select(*nulls)
    literal_uris = (escape_glob(to_spark_uri(uri)) for uri in uris)
    return spark.read.schema(table.stored_ddl).parquet(*literal_uris)


def select_documents(rows: DataFrame, doc_ids: DocIds) -> DataFrame:
    if doc_ids is None:
        return rows
    if not len(doc_ids):
        return rows.limit(0)
    ids = pa.table({"doc_id": pa.array(list(doc_ids), pa.string())})
    return rows.join(F.broadcast(to_spark_frame(rows.sparkSession, ids)), "doc_id", "left_semi")
