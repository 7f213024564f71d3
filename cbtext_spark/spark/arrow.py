"""Conversion between Spark DataFrames and Arrow."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark import StorageLevel
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructType, _parse_datatype_string

import cbtext_spark.spark.pickling  # noqa: F401

Columns = dict[str, Any]


def _parse_ddl(ddl: str) -> StructType:
    struct = _parse_datatype_string(ddl)
    assert isinstance(struct, StructType)
    return struct


def map_partitions(
    frame: DataFrame, function: Callable[[Iterator[pa.RecordBatch]], Iterable[Columns]], ddl: str
) -> DataFrame:
    """Apply `function` to each partition's Arrow batches; it yields columns by name, typed by
    `ddl`.
    """
    struct = _parse_ddl(ddl)
    schema = to_arrow_schema(struct)

    def map_arrow_batches(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for columns in function(batches):
            yield from pa.table({name: columns[name] for name in schema.names}, schema).to_batches()

    return frame.mapInArrow(map_arrow_batches, struct)


def map_batches(
    frame: DataFrame, function: Callable[[pa.RecordBatch], Columns], ddl: str
) -> DataFrame:
    return map_partitions(frame, lambda batches: map(function, batches), ddl)


def split_by_value(
    batches: Iterable[pa.RecordBatch], column: str
) -> Iterator[tuple[Any, pa.RecordBatch]]:
    """Yield each distinct value of `column` in each batch, with the rows that have it."""
    for batch in batches:
        values = batch[column].unique().to_pylist()
        for value in values:
            yield value, batch.filter(pc.equal(batch[column], value)) if values[1:] else batch


def collect_arrow(frame: DataFrame) -> pa.Table:
    batches = frame._collect_as_arrow()
    table = (
        pa.Table.from_batches(batches) if batches else to_arrow_schema(frame.schema).empty_table()
    )
    return table.combine_chunks()


def to_spark_frame(spark: SparkSession, rows: pa.Table) -> DataFrame:
    """Return the driver's `rows` as a DataFrame with the same column types."""
    schema = from_arrow_schema(rows.schema)
    if not len(rows):
        return spark.createDataFrame([], schema)
    frame = rows.to_pandas()
    # Spark 3.5 fails on pandas' string type when Arrow holds it in several chunks.
    frame = frame.astype(dict.fromkeys(frame.select_dtypes("string"), object))
    return spark.createDataFrame(frame, schema)


def to_records(rows: pd.DataFrame) -> list[dict[str, Any]]:
    """Return `rows` as dictionaries, with None in place of NaN for JSON."""
    return rows.astype(object).where(rows.notna(), None).to_dict("records")


@contextmanager
def cache_frame(frame: DataFrame) -> Iterator[DataFrame]:
    """Persist `frame` for the duration of the block."""
    try:
        yield frame.persist(StorageLevel.MEMORY_AND_DISK)
    finally:
        frame.unpersist()


def flatten_lists(lists: pa.ListArray) -> tuple[NDArray, NDArray[np.int64]]:
    """Return the values of a numeric list column, and its zero-based row offsets."""
    offsets = lists.offsets.to_numpy().astype(np.int64)
    return lists.flatten().to_numpy(), offsets - offsets[0]


def build_list_array(values: Any, offsets: NDArray[np.int64]) -> pa.ListArray:
    return pa.ListArray.from_arrays(offsets.astype(np.int32), values)
