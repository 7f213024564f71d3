"""Arrow batches in an RDD. Successive maps run in one Python worker, and the JVM parses no row."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark import RDD, SparkContext, StorageLevel
from pyspark.serializers import NoOpSerializer
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from cbtext_spark.spark.arrow import Columns
from cbtext_spark.spark.session import DOCUMENTS_PER_BATCH, apply_temporary_conf

type Batches = RDD[pa.RecordBatch]
_MAX_BUFFERED_ROWS = 3_000_000


def to_batches(frame: DataFrame, batch_rows: int = DOCUMENTS_PER_BATCH) -> Batches:
    schema, spark = to_arrow_schema(frame.schema), frame.sparkSession
    conf = {"spark.sql.execution.arrow.maxRecordsPerBatch": str(batch_rows)}
    with apply_temporary_conf(spark, conf, overwrite=True):
        java_messages = frame._jdf.toArrowBatchRdd().toJavaRDD()
    messages: RDD[bytes] = RDD(java_messages, spark.sparkContext, NoOpSerializer())
    return messages.map(lambda message: pa.ipc.read_record_batch(pa.py_buffer(message), schema))


def to_frame(spark: SparkSession, parts: RDD[Columns], schema: pa.Schema) -> DataFrame:
    """Return the columns of `schema` in `parts`, which are batches, tables or dictionaries."""

    def serialize_part(part: Columns) -> Iterator[bytes]:
        return (batch.serialize().to_pybytes() for batch in to_table(part, schema).to_batches())

    messages: Any = parts.flatMap(serialize_part)
    messages._bypass_serializer = True
    jvm: Any = spark._jvm
    struct = spark._jsparkSession.parseDataType(from_arrow_schema(schema).json())
    convert = jvm.org.apache.spark.sql.api.r.SQLUtils.toDataFrame
    return DataFrame(convert(messages._jrdd, struct, spark._jsparkSession), spark)


def to_table(part: Columns, schema: pa.Schema) -> pa.Table:
    return pa.table({name: part[name] for name in schema.names}, schema)


def combine_batches(batches: Iterable[pa.RecordBatch], row_count: int) -> Iterator[pa.RecordBatch]:
    """Yield `batches` concatenated to at least `row_count` rows each, except for the last."""
    buffered = []
    for batch in batches:
        buffered.append(batch)
        if sum(map(len, buffered)) >= row_count:
            yield pa.concat_batches(buffered) if len(buffered) > 1 else batch
            buffered = []
    if buffered:
        yield pa.concat_batches(buffered)


def distribute_items[T](context: SparkContext, items: list[T], task_count: int) -> RDD[T]:
    """Return `items` in at most `task_count` partitions of equal length, in order."""
    task_count = max(min(task_count, len(items)), 1)
    bounds = np.linspace(0, len(items), task_count + 1).round().astype(int)
    groups = [items[start:end] for start, end in zip(bounds, bounds[1:], strict=False)]
    return context.parallelize(groups, task_count).flatMap(iter)


def shuffle_rows(parts: RDD[pa.Table], hash_rows: Callable[[pa.Table], NDArray]) -> RDD[pa.Table]:
    """Return one table for each nonempty partition; rows with equal hashes are in the same one."""
    partition_count = parts.getNumPartitions()

    def split_part(part: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        partitions = hash_rows(part) % partition_count
        for partition in np.unique(partitions):
            yield int(partition), part.filter(partitions == partition)

    def concatenate_parts(tables: Iterable[pa.Table]) -> list[pa.Table]:
        nonempty = list(filter(len, tables))
        return [pa.concat_tables(nonempty).combine_chunks()] if nonempty else []

    if partition_count > 1:
        parts = parts.flatMap(split_part).partitionBy(partition_count, int).values()
    return parts.mapPartitions(concatenate_parts)


def sum_by_key(
    parts: RDD[pa.Table], keys: list[str], hash_rows: Callable[[pa.Table], NDArray]
) -> RDD[pa.Table]:
    """Return the sum of each other column by `keys`, with each key in one table."""

    def sum_rows(rows: pa.Table) -> pa.Table:
        names = [name for name in rows.column_names if name not in keys]
        sums = rows.group_by(keys, use_threads=False).aggregate([(n, "sum") for n in names])
        return sums.rename_columns({f"{name}_sum": name for name in names})

    def sum_partition(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
        buffered = []
        for table in tables:
            buffered.append(table)
            if sum(map(len, buffered)) > _MAX_BUFFERED_ROWS:
                yield sum_rows(pa.concat_tables(buffered))
                buffered = []
        if buffered:
            yield sum_rows(pa.concat_tables(buffered))

    return shuffle_rows(parts.mapPartitions(sum_partition), hash_rows).map(sum_rows)


@contextmanager
def cache_rdd[T](rdd: RDD[T]) -> Iterator[RDD[T]]:
    """Persist `rdd` for the duration of the block, on disk: its bytes would only fill the heap."""
    try:
        yield rdd.persist(StorageLevel.DISK_ONLY)
    finally:
        rdd.unpersist()
