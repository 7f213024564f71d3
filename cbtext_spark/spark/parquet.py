"""Parquet files on a path that every executor mounts, read and written by the Python workers."""

import uuid
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import batched
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark import RDD, SparkContext

from cbtext_spark.spark.batches import Batches, distribute_items
from cbtext_spark.spark.session import DOCUMENTS_PER_BATCH

_TASK_BYTES = 256 << 20  # uncompressed
_MIN_TASK_BYTES = 2 << 20
_SMALL_GROUPS_PER_READ = 16
_LARGE_COLUMNS = {"text", "clean_text", "tokens", "term_ids", "content", "user_columns"}


class _RowGroup(NamedTuple):
    path: str
    number: int
    size: int


def choose_batch_rows(columns: Collection[str]) -> int:
    """Return the rows for a batch of `columns`: few if a row holds a whole document."""
    return DOCUMENTS_PER_BATCH if _LARGE_COLUMNS.intersection(columns) else 100_000


def scan_parquet(
    context: SparkContext,
    paths: Sequence[str],
    schema: pa.Schema,
    doc_ids: Collection[str] | None = None,
) -> Batches:
    """Return the columns of `schema`, null where a file lacks them, in nonempty batches."""
    ids = None if doc_ids is None else pa.array(list(doc_ids), pa.string())
    groups = [group for path in paths for group in _list_row_groups(path, ids)]

    def read_group(group: _RowGroup) -> Iterator[pa.RecordBatch]:
        return read_parquet_batches(group.path, schema, ids, [group.number])

    size = sum(group.size for group in groups)
    core_count = context.defaultParallelism
    task_count = min(core_count * -(-size // (core_count * _TASK_BYTES)), size // _MIN_TASK_BYTES)
    # Dealt in turn by size, so that the tasks take equally long.
    groups.sort(key=lambda group: -group.size)
    task_count = max(min(task_count, len(groups)), 1)
    tasks = [groups[start::task_count] for start in range(task_count)]
    return distribute_items(context, tasks, task_count).flatMap(iter).flatMap(read_group)


def read_parquet_batches(
    source: str | pa.NativeFile,
    schema: pa.Schema,
    doc_ids: pa.Array | None,
    row_groups: list[int] | None = None,
) -> Iterator[pa.RecordBatch]:
    """Yield the rows of `doc_ids` in nonempty batches, from `row_groups` or from the whole file.

    Columns are cast to `schema`, since other tools write other Arrow types, such as `string_view`.
    A column that the file lacks is null.
    """
    with pq.ParquetFile(source) as file:
        read_schema = schema
        if doc_ids is not None and "doc_id" not in schema.names:
            read_schema = schema.append(pa.field("doc_id", pa.string()))
        stored_names = set(file.schema_arrow.names) & set(read_schema.names)
        uses_threads = row_groups is None  # a Spark task has one core
        if row_groups is None:
            row_groups = _select_row_groups(file, doc_ids)
        batch_rows = choose_batch_rows(stored_names)
        # A few at a time, since Arrow buffers all row groups that it is given.
        group_count = 1 if batch_rows == DOCUMENTS_PER_BATCH else _SMALL_GROUPS_PER_READ
        for numbers in batched(row_groups, group_count, strict=False):
            for batch in file.iter_batches(batch_rows, numbers, stored_names, uses_threads):
                columns = [
                    batch[name] if name in stored_names else pa.nulls(len(batch))
                    for name in read_schema.names
                ]
                rows = pa.record_batch(columns, read_schema.names).cast(read_schema)
                if doc_ids is not None:
                    is_selected = pc.is_in(rows["doc_id"], doc_ids)
                    rows = rows.filter(is_selected) if is_selected.false_count else rows
                if len(rows):
                    yield rows.select(schema.names)


def _select_row_groups(file: pq.ParquetFile, doc_ids: pa.Array | None) -> list[int]:
    """Return the numbers of the row groups that have one of `doc_ids`; for None, of all."""
    numbers = range(file.num_row_groups)
    if doc_ids is None:
        return list(numbers)
    is_selected = pc.is_in(file.read(["doc_id"])["doc_id"].cast(pa.string()), doc_ids)
    ends = np.cumsum([file.metadata.row_group(number).num_rows for number in numbers])
    rows = np.flatnonzero(is_selected.to_numpy())
    return np.unique(np.searchsorted(ends, rows, side="right")).tolist()


def _list_row_groups(path: str, doc_ids: pa.Array | None) -> Iterator[_RowGroup]:
    with pq.ParquetFile(path) as file:
        for number in _select_row_groups(file, doc_ids):
            yield _RowGroup(path, number, file.metadata.row_group(number).total_byte_size)


def write_parquet(tables: RDD[pa.Table], directory: str) -> dict[str, int]:
    """Write a file for each nonempty partition, and return the row counts by file name.

    The file of a failed or repeated task stays in `directory`, and is not in the result.
    """

    def write_partition(parts: Iterable[pa.Table]) -> Iterator[tuple[str, int]]:
        path = Path(directory, f"part-00000-{uuid.uuid4()}.snappy.parquet")
        writer = None
        for table in filter(len, parts):
            if writer is None:
                path.parent.mkdir(parents=True, exist_ok=True)
                writer = pq.ParquetWriter(path, table.schema, write_statistics=False)
            writer.write_table(table)
        if writer:
            writer.close()
            yield path.name, pq.read_metadata(path).num_rows

    return dict(tables.mapPartitions(write_partition).collect())
