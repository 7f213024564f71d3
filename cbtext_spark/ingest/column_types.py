"""The type of each user column, and the conversion of its values to that type."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from typing import Any, Literal

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.warehouse.schema import to_arrow_type
from cbtext_spark.warehouse.warehouse import Warehouse

type ColumnType = Literal["boolean", "bigint", "double", "string", "text"]
type ColumnTypes = Mapping[str, ColumnType]

USER_COLUMN_COMMENT = "A column of the input"
# A leading zero marks a code, and a double would round more digits.
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,14})")
_NUMBER = re.compile(rf"({_INTEGER.pattern}(\.[0-9]+)?|[-+]?\.[0-9]+)([eE][-+]?[0-9]{{1,3}})?")
_STRING_TYPES = ("string", "text")
_BOOLEANS = {"true": True, "false": False}
_MISSING_VALUES = frozenset({"na", "n/a", "#n/a", "nan", "null", "."})  # as R and Stata write them
# A column with a longer value has the type `text`: a second text, such as the untranslated speech.
_MAX_STRING_CHARACTERS = 10_000
_LONG_STRING = "x" * (_MAX_STRING_CHARACTERS + 1)


def infer_column_types(warehouse: Warehouse) -> dict[str, ColumnType]:
    """Return the type of each user column, from all of its values in `documents`."""
    values_by_name = defaultdict(set)
    for part in warehouse.map_batches(DOCUMENTS, ["user_columns"], None, _collect_values):
        for name, values in part.items():
            values_by_name[name] |= values
    return {name: choose_type(values_by_name[name]) for name in sorted(values_by_name)}


def _collect_values(batch: pa.RecordBatch) -> dict[str, set[str]]:
    """Return the distinct values of each user column, or one that stands for all its strings."""
    values_by_name = defaultdict(set)
    for content in batch["user_columns"].drop_null().unique().to_pylist():
        for name, value in json.loads(content).items():
            values_by_name[name].add(value)
    for name, values in values_by_name.items():
        if any(map(_is_string, values)):
            is_long = max(map(len, values)) > _MAX_STRING_CHARACTERS
            values_by_name[name] = {_LONG_STRING if is_long else "string"}
    return values_by_name


def _is_string(value: str) -> bool:
    return not (value in _BOOLEANS or value.lower() in _MISSING_VALUES or _NUMBER.fullmatch(value))


def choose_type(values: Collection[str]) -> ColumnType:
    """Return the narrowest type that holds `values` and keeps different codes apart."""
    present = {value for value in values if value.lower() not in _MISSING_VALUES}
    if not present:
        return "string"
    if max(map(len, present)) > _MAX_STRING_CHARACTERS:
        return "text"
    if present <= _BOOLEANS.keys():
        return "boolean"
    if all(map(_INTEGER.fullmatch, present)):
        return "bigint"
    if all(map(_NUMBER.fullmatch, present)) and not _has_decimal_codes(present):
        return "double"
    return "string"


def _has_decimal_codes(numbers: Iterable[str]) -> bool:
    """Return whether two of `numbers` differ only in trailing zeros, as the codes 1.1 and 1.10 do."""
    decimals = [number for number in numbers if re.fullmatch(r"\d+\.\d*[1-9]0*", number)]
    return len({number.rstrip("0") for number in decimals}) < len(decimals)


def _convert_value(value: str | None, column_type: ColumnType) -> Any:
    if value is None or column_type in _STRING_TYPES:
        return value
    if value.lower() in _MISSING_VALUES:
        return None
    if column_type == "boolean":
        return _BOOLEANS[value]
    return int(value) if column_type == "bigint" else float(value)


def build_user_fields(types: ColumnTypes) -> list[pa.Field]:
    metadata = {"comment": USER_COLUMN_COMMENT}
    sql_types = {name: "string" if kind == "text" else kind for name, kind in types.items()}
    return [pa.field(name, to_arrow_type(sql_types[name]), metadata=metadata) for name in types]


def expand_user_columns(batch: pa.RecordBatch, types: ColumnTypes) -> pa.RecordBatch:
    """Return `batch` with a further column for each of `types`, from its JSON `user_columns`."""
    if not types:
        return batch
    rows = [json.loads(content or "{}") for content in batch["user_columns"].to_pylist()]
    fields = build_user_fields(types)
    columns = [
        pa.array(
            [_convert_value(row.get(field.name), types[field.name]) for row in rows], field.type
        )
        for field in fields
    ]
    return pa.record_batch([*batch.columns, *columns], schema=pa.schema([*batch.schema, *fields]))


def add_user_columns(documents: DataFrame, types: ColumnTypes) -> DataFrame:
    """Return the Spark DataFrame `documents` with a further column for each of `types`."""
    parsed = documents.withColumn("_values", F.from_json("user_columns", "map<string, string>"))
    columns = []
    for name, column_type in types.items():
        value = F.col("_values")[name]
        if column_type not in _STRING_TYPES:
            value = F.when(~F.lower(value).isin(*_MISSING_VALUES), value).cast(column_type)
        columns.append(value.alias(name))
    return parsed.select(*documents.columns, *columns)
