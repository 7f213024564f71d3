"""Document files, such as PDFs, which the executors read where they can access them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import batched
from pathlib import Path

import pyarrow as pa
from pyspark import RDD, SparkContext
from pyspark.sql import SparkSession

from cbtext_spark.ingest.read.local_files import has_table_header, load_document
from cbtext_spark.ingest.read.options import SourceOptions
from cbtext_spark.ingest.read.schema import Record
from cbtext_spark.io.audio import AUDIO_SUFFIXES
from cbtext_spark.io.filesystem import escape_glob
from cbtext_spark.io.limits import UnreadableError
from cbtext_spark.spark.batches import distribute_items, to_batches
from cbtext_spark.spark.session import is_local

_BYTES_PER_TASK = 32 << 20  # conversion costs far more than a file's size suggests
_FILES_PER_BATCH = 4
_MAX_FILES_PER_BATCH = 200


def read_local_documents(context: SparkContext, records: list[Record]) -> RDD[Iterable[Record]]:
    """Return `records` with the `content` of their `path`, which is loaded as it is iterated."""
    size = sum(record["size"] for record in records)
    task_count = max(4 * context.defaultParallelism, size // _BYTES_PER_TASK)
    has_audio = any(record["suffix"] in AUDIO_SUFFIXES for record in records)  # minutes for each
    task_count = min(task_count, -(-len(records) // (1 if has_audio else _FILES_PER_BATCH)))
    # Dealt in turn, since neighbouring files are alike in cost.
    groups = [records[start::task_count] for start in range(task_count)]
    tasks = distribute_items(context, groups, task_count)
    batches = tasks.flatMap(lambda group: batched(group, _MAX_FILES_PER_BATCH, strict=False))
    return batches.map(lambda batch: map(load_document, batch))


def is_mounted_on_executors(spark: SparkSession, paths: list[str]) -> bool:
    """Return whether every task finds all `paths`, with the driver's size and time.

    Of many paths in one directory, only the first and the last are checked.
    """
    if not paths or is_local(spark):
        return True
    by_directory = [
        {Path(path).parent: Path(path) for path in order} for order in (paths, paths[::-1])
    ]
    checked_paths = [path for ends in by_directory for path in ends.values()]

    def describe_files(_: object = None) -> list[tuple[int, int]]:
        statuses = (path.stat() for path in checked_paths if path.is_file())
        return [(status.st_size, status.st_mtime_ns) for status in statuses]

    context = spark.sparkContext
    expected = describe_files()
    tasks = context.parallelize(range(context.defaultParallelism))
    return all(actual == expected for actual in tasks.map(describe_files).collect())


def read_remote_documents(spark: SparkSession, records: list[Record]) -> RDD[list[Record]]:
    by_source = {record["source"]: record for record in records}

    def add_contents(batch: pa.RecordBatch) -> list[Record]:
        return [by_source[row["path"]] | {"content": row["content"]} for row in batch.to_pylist()]

    return _read_files(spark, list(by_source)).map(add_contents)


def find_remote_tables(spark: SparkSession, uris: list[str], options: SourceOptions) -> list[str]:
    """Return those of the .txt files `uris` that are tables."""

    def list_tables(batch: pa.RecordBatch) -> Iterator[str]:
        for row in batch.to_pylist():
            with suppress(UnreadableError, UnicodeError):  # the parser rejects such a file
                if has_table_header(BytesIO(row["content"]), options.get_options(row["path"])):
                    yield row["path"]

    return _read_files(spark, uris).flatMap(list_tables).collect() if uris else []


def _read_files(spark: SparkSession, uris: Sequence[str]) -> RDD[pa.RecordBatch]:
    files = spark.read.format("binaryFile").load(list(map(escape_glob, uris)))
    return to_batches(files.select("path", "content"), _FILES_PER_BATCH)
