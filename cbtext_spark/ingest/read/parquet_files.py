"""Parquet files of plain columns on a mounted path, which the Python workers read directly.

Spark would read the same records, but pass every text through the JVM, and give a whole row
group to one task.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark import RDD, SparkContext

from cbtext_spark.errors import UserError
from cbtext_spark.ingest.read.layouts import REQUIRED_ROLES, Layout, detect_layout
from cbtext_spark.ingest.read.options import ReadOptions
from cbtext_spark.ingest.read.schema import Record
from cbtext_spark.io.table_readers import format_cell
from cbtext_spark.spark.batches import distribute_items
from cbtext_spark.spark.session import DOCUMENTS_PER_BATCH

_MIN_TASK_BYTES = 2 << 20  # uncompressed
_MAX_TASK_BYTES = 64 << 20
_TASKS_PER_CORE = 4  # texts of equal size differ in their cost
_BUFFER_BYTES = 1 << 20  # by default, Arrow reads a row group's whole column


class ParquetTable(NamedTuple):
    path: str
    names: list[str]
    layout: Layout


class RowRange(NamedTuple):
    table: ParquetTable
    row_group: int
    rows_before: int  # in the earlier row groups
    rows: range  # within the row group


def _is_plain(data_type: pa.DataType) -> bool:
    if pa.types.is_dictionary(data_type):
        return _is_plain(data_type.value_type)
    strings = (pa.string(), pa.large_string(), pa.string_view())
    others = (pa.null(), pa.bool_(), pa.float64(), pa.date32())
    return pa.types.is_integer(data_type) or data_type in (*strings, *others)


def open_plain_table(path: str, options: ReadOptions) -> ParquetTable | None:
    """Return the file `path` if it has a text, a date and only plain columns, and otherwise None."""
    try:
        schema = pq.read_schema(path)
        layout = detect_layout(schema.names, options.columns)
    except OSError, ValueError, UserError:
        return None  # the other readers report the cause
    if not layout.indices.keys() >= set(REQUIRED_ROLES) or len(set(schema.names)) < len(schema):
        return None
    is_plain = all(
        _is_plain(data_type) or index == layout.indices["date"] and pa.types.is_timestamp(data_type)
        for index, data_type in enumerate(schema.types)
    )
    return ParquetTable(path, schema.names, layout) if is_plain else None


def divide_rows(tables: Sequence[ParquetTable], core_count: int) -> list[list[RowRange]]:
    """Return the rows of `tables`, in order, as tasks of about equal size in bytes."""
    groups = []
    for table in tables:
        metadata = pq.read_metadata(table.path)
        rows_before = 0
        for number in range(metadata.num_row_groups):
            group = metadata.row_group(number)
            whole = RowRange(table, number, rows_before, range(group.num_rows))
            groups.append((whole, max(group.total_byte_size, 1)))
            rows_before += group.num_rows
    total_bytes = sum(size for _, size in groups)
    task_count = max(_TASKS_PER_CORE * core_count, total_bytes // _MAX_TASK_BYTES)
    task_count = max(min(task_count, total_bytes // _MIN_TASK_BYTES), 1)
    tasks: list[list[RowRange]] = [[] for _ in range(task_count)]
    offset = 0
    for whole, size in groups:
        for index in range(offset * task_count // total_bytes, task_count):
            bounds = (n * total_bytes // task_count - offset for n in (index, index + 1))
            start, end = (max(len(whole.rows) * bound // size, 0) for bound in bounds)
            if start >= len(whole.rows):
                break
            if rows := whole.rows[start:end]:
                tasks[index].append(whole._replace(rows=rows))
        offset += size
    return [task for task in tasks if task] or [[]]


def _read_rows(part: RowRange, names: list[str]) -> Iterator[dict[str, Any]]:
    with pq.ParquetFile(part.table.path, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file:
        offset = 0
        for batch in file.iter_batches(DOCUMENTS_PER_BATCH, [part.row_group], names, False):
            yield from batch[max(part.rows.start - offset, 0) : part.rows.stop - offset].to_pylist()
            offset += len(batch)
            if offset >= part.rows.stop:
                break


def read_records(part: RowRange, columns: Sequence[str]) -> Iterator[Record]:
    """Yield the raw records of `part`, which have `columns`; an empty row has none."""
    path, names, layout = part.table
    roles = {role: names[index] for role, index in layout.indices.items() if role in columns}
    user_columns = {}
    if "user_columns" in columns:
        user_columns = {column: names[index] for column, index in layout.user_columns.items()}
    template = dict.fromkeys(columns) | {"source": path, "date_column": path, "layout": layout.name}
    rows = _read_rows(part, sorted({*roles.values(), *user_columns.values()}))
    number = part.rows_before + part.rows.start
    try:
        for row in rows:
            number += 1
            cells = {name: format_cell(value) for name, value in row.items()}
            if any(cells.values()):
                record = template | {role: cells[name] for role, name in roles.items()}
                user_cells = {column: cells[name] for column, name in user_columns.items()}
                yield record | {"row": number, "user_columns": json.dumps(user_cells)}
    except (OSError, ValueError) as error:
        if getattr(error, "errno", None):  # the storage failed, which a retry may pass
            raise
        last_number = part.rows_before + part.rows.stop
        reason = f"it is damaged in rows {number + 1} to {last_number} ({error})"
        yield template | {"row": number + 1, "cause": "unreadable", "reason": reason}


def scan_plain_tables(
    context: SparkContext, tables: Sequence[ParquetTable], columns: Sequence[str]
) -> RDD[Iterable[Record]]:
    """Return the raw records of `tables`, which have `columns`, in full batches.

    A batch becomes a row group of `documents`, and each costs every later stage a fixed time.
    """

    def read_task(parts: list[RowRange]) -> Iterator[Iterable[Record]]:
        records = (record for part in parts for record in read_records(part, columns))
        return batched(records, DOCUMENTS_PER_BATCH, strict=False)

    tasks = divide_rows(tables, context.defaultParallelism)
    return distribute_items(context, tasks, len(tasks)).flatMap(read_task)
