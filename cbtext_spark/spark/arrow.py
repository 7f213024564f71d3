"""Operations on the Arrow data of one process."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.pandas.types import from_arrow_schema

import cbtext_spark.spark.pickling  # noqa: F401

Columns = dict[str, Any]


def split_by_value(
    batches: Iterable[pa.RecordBatch], column: str
) -> Iterator[tuple[Any, pa.RecordBatch]]:
    """Yield each distinct value of `column` in each batch, with the rows that have it."""
    for batch in batches:
        values = batch[column].unique().to_pylist()
        for value in values:
            yield value, batch.filter(pc.equal(batch[column], value)) if values[1:] else batch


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


def flatten_lists(lists: pa.ListArray) -> tuple[NDArray, NDArray[np.int64]]:
    """Return the values of a numeric list column, and its zero-based row offsets."""
    offsets = lists.offsets.to_numpy().astype(np.int64)
    return lists.flatten().to_numpy(), offsets - offsets[0]


def build_list_array(values: Any, offsets: NDArray[np.int64]) -> pa.ListArray:
    return pa.ListArray.from_arrays(offsets.astype(np.int32), values)
