"""The one way to map over the corpus: an RDD of Arrow batches, whose maps share a Python worker."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark import RDD, SparkContext, StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from cbtext_spark.spark.arrow import Columns
from cbtext_spark.spark.session import DOCUMENTS_PER_BATCH, apply_temporary_conf
from cbtext_spark.text.chunks import hash_strings

type Batches = RDD[pa.RecordBatch]
_MAX_BUFFERED_ROWS = 3_000_000
_FRAGMENT_BYTES = 32 << 10  # Spark batches fragments by count, so each must be small


def to_batches(frame: DataFrame, batch_rows: int = DOCUMENTS_PER_BATCH) -> Batches:
    """Return the rows of `frame`. Each batch passes through Spark as one binary value."""
    schema = to_arrow_schema(frame.schema)

    def serialize_batches(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for batch in batches:
            yield pa.record_batch({"message": [batch.cast(schema).serialize().to_pybytes()]})

    conf = {"spark.sql.execution.arrow.maxRecordsPerBatch": str(batch_rows)}
    with apply_temporary_conf(frame.sparkSession, conf, overwrite=True):
        messages = frame.mapInArrow(serialize_batches, "message binary").rdd
    return messages.map(lambda row: pa.ipc.read_record_batch(pa.py_buffer(row.message), schema))


def to_frame(spark: SparkSession, parts: RDD[Columns], schema: pa.Schema) -> DataFrame:
    """Return the columns of `schema` in `parts`, which are batches, tables or dictionaries."""

    def split_part(part: Columns) -> Iterator[tuple[bytes, bool]]:
        for batch in to_table(part, schema).to_batches():
            message = batch.serialize().to_pybytes()
            for start in range(0, len(message), _FRAGMENT_BYTES):
                end = start + _FRAGMENT_BYTES
                yield message[start:end], end >= len(message)

    def join_fragments(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        fragments = []
        for row in chain.from_iterable(batch.to_pylist() for batch in batches):
            fragments.append(row["fragment"])
            if row["is_last"]:
                yield pa.ipc.read_record_batch(pa.py_buffer(b"".join(fragments)), schema)
                fragments = []

    ddl = "fragment binary, is_last boolean"
    frame = spark.createDataFrame(parts.flatMap(split_part), ddl, verifySchema=False)
    return frame.mapInArrow(join_fragments, from_arrow_schema(schema))


def collect_arrow(frame: DataFrame) -> pa.Table:
    batches = to_batches(frame).collect()
    return pa.Table.from_batches(batches, to_arrow_schema(frame.schema)).combine_chunks()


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


def shuffle_rows(
    parts: RDD[pa.Table], hash_rows: Callable[[pa.Table], NDArray], partition_count: int = 0
) -> RDD[pa.Table]:
    """Return one table for each nonempty partition; rows with equal hashes are in the same one."""
    is_one_partition = max(partition_count, parts.getNumPartitions()) <= 1
    partition_count = partition_count or parts.getNumPartitions()

    def split_part(part: pa.Table) -> Iterator[tuple[int, pa.Table]]:
        partitions = hash_rows(part) % partition_count
        for partition in np.unique(partitions):
            yield int(partition), part.filter(partitions == partition)

    def concatenate_parts(tables: Iterable[pa.Table]) -> list[pa.Table]:
        nonempty = list(filter(len, tables))
        return [pa.concat_tables(nonempty).combine_chunks()] if nonempty else []

    if not is_one_partition:
        parts = parts.flatMap(split_part).partitionBy(partition_count, int).values()
    return parts.mapPartitions(concatenate_parts)


def hash_doc_ids(rows: pa.Table) -> NDArray:
    return hash_strings(rows["doc_id"])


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
