"""Raw records from Spark, pandas and Polars DataFrames."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Protocol

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, StructField

from cbtext_spark.ingest.read.layouts import detect_layout, require_columns
from cbtext_spark.ingest.read.schema import RAW_RECORD_COLUMNS, SOURCE_FIELDS
from cbtext_spark.io.table_readers import format_cell


class ArrowStream(Protocol):
    """A frame that exports itself to Arrow, such as a Polars DataFrame."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


type InputFrame = DataFrame | pd.DataFrame | ArrowStream


def write_local_frame(frame: pd.DataFrame | ArrowStream, path: Path) -> Path:
    """Write `frame` to the Parquet file `path`, to be read like any input file, and return it."""
    if isinstance(frame, pd.DataFrame):
        frame = frame.reset_index(drop=not any(frame.index.names))
        # A pandas column can mix types, which Arrow refuses.
        columns = [pa.array(map(format_cell, values), pa.string()) for _, values in frame.items()]
        pq.write_table(pa.table(columns, names=list(map(str, frame.columns))), path)
    else:
        pq.write_table(pa.table(frame), path)
    return path


def _select_field(field: StructField) -> Column:
    column = F.col("`" + field.name.replace("`", "``") + "`")
    if isinstance(field.dataType, ArrayType):
        return F.concat_ws("\n", column.cast("array<string>"))
    return F.nanvl(column, F.lit(None)) if field.dataType.typeName() == "double" else column


def to_raw_records(
    frame: DataFrame, source: Column, row: Column, overrides: Mapping
) -> tuple[DataFrame, str]:
    """Return the raw records of `frame`, and a description of the recognized columns.

    A timestamp is converted to its date in the session's time zone.
    """
    layout = detect_layout(frame.columns, overrides)
    require_columns(set(layout.indices), frame.columns)
    values = {"source": source, "row": row, "date_column": source, "layout": F.lit(layout.name)}
    for role in set(SOURCE_FIELDS) & set(layout.indices):
        field = frame.schema[layout.indices[role]]
        is_serial_date = role == "date" and field.dataType.typeName() in ("double", "float")
        values[role] = F.floor(_select_field(field)) if is_serial_date else _select_field(field)
    fields = {name: frame.schema[index] for name, index in layout.user_columns.items()}
    if cells := [
        _select_field(field).cast("string").alias(name)
        for name, field in fields.items()
        if frame.columns.count(field.name) == 1 and field.dataType.typeName() != "binary"
    ]:
        values["user_columns"] = F.to_json(F.struct(*cells))
    columns = [
        values.get(name, F.lit(None)).cast(kind).alias(name)
        for name, kind in RAW_RECORD_COLUMNS.items()
    ]
    return frame.select(columns), layout.describe_columns(frame.columns)
