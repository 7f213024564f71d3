"""Reading of listed inputs as raw records that the executors can access."""

import re
import tempfile
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark import RDD
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from cbtext_spark.errors import UserError
from cbtext_spark.ingest.read.dataframes import to_raw_records, write_local_frame
from cbtext_spark.ingest.read.document_files import (
    find_remote_tables,
    is_mounted_on_executors,
    read_local_documents,
    read_remote_documents,
)
from cbtext_spark.ingest.read.layouts import require_named_columns
from cbtext_spark.ingest.read.listing import InputListing
from cbtext_spark.ingest.read.local_files import RAW_SCHEMA, FileStager, load_document
from cbtext_spark.ingest.read.options import SourceOptions
from cbtext_spark.ingest.read.parquet_files import ParquetTable, open_plain_table, scan_plain_tables
from cbtext_spark.ingest.read.schema import DATAFRAME_SOURCE, Record
from cbtext_spark.io.archives import InputFile, get_suffix
from cbtext_spark.io.converters import DOCUMENT_SUFFIXES
from cbtext_spark.io.filesystem import FileInfo, is_remote, to_spark_uri
from cbtext_spark.io.limits import MAX_DOCUMENT_BYTES
from cbtext_spark.spark.batches import to_batches
from cbtext_spark.spark.hadoop import open_filesystem
from cbtext_spark.spark.parquet import scan_parquet
from cbtext_spark.spark.session import is_local
from cbtext_spark.warehouse.warehouse import Warehouse

# Glob characters, and file names that Spark treats as hidden.
_UNSUPPORTED_BY_SPARK = re.compile(r"[*?\[\]{}\\:]|/_[^/]*$")
_PARTITION_DIRECTORY = re.compile(r"/[^/]+=[^/]*(?=/)")  # key=value, which Spark reads as a column

type Source = Callable[[Sequence[str]], RDD[Iterable[Record]]]  # from the columns that are needed


class RawRecords(NamedTuple):
    sources: list[Source]
    recognized_columns: dict[str, str]  # of each table

    def map_batches[T](self, columns: Sequence[str], function: Callable[[Any], T]) -> RDD[T]:
        """Apply `function` to batches of records, which have at least `columns`."""
        parts = [source(columns).map(function) for source in self.sources]
        return parts[0].context.union(parts) if parts[1:] else parts[0]


@contextmanager
def read_raw_records(
    warehouse: Warehouse, listing: InputListing, options: SourceOptions, staging_directory: str
) -> Iterator[RawRecords]:
    """Yield the raw records of `listing`.

    On a cluster, what only the driver can read is uploaded to a directory of its own below the
    warehouse's `staging_directory`.
    """
    spark = warehouse.spark
    upload_uri = f"{warehouse.root}/{staging_directory}/{uuid.uuid4().hex}"
    with tempfile.TemporaryDirectory(prefix="cbtext-") as directory:
        tables = _open_plain_tables(spark, listing, options)
        stager, frames = _stage_inputs(spark, listing, options, Path(directory), tables)
        local = [record for record in stager.documents if "path" in record]
        remote = [record for record in stager.documents if "path" not in record]
        paths = list(map(str, stager.tables))
        try:
            if not is_local(spark):
                is_private = any(record["path"].startswith(directory) for record in local)
                local_paths = [record["path"] for record in local]
                if is_private or not is_mounted_on_executors(spark, local_paths):
                    paths = paths + list(map(str, stager.write_records(map(load_document, local))))
                    local = []
                uris = [f"{upload_uri}/{Path(path).name}" for path in paths]
                for path, uri in zip(paths, uris, strict=True):
                    warehouse.filesystem.upload(Path(path), uri)
                reader = spark.read.schema(from_arrow_schema(RAW_SCHEMA))
                frames = frames + [reader.parquet(to_spark_uri(uri)) for uri in uris]
                paths = []
            sources = _list_sources(spark, frames, paths, local, remote)
            if tables:
                sources.append(partial(scan_plain_tables, spark.sparkContext, tables))
            if not sources:
                raise UserError("The input's archives are empty.")
            yield RawRecords(sources, stager.recognized_columns)
        finally:
            if not is_local(spark):
                warehouse.filesystem.delete(upload_uri)


def _list_sources(
    spark: SparkSession,
    frames: list[DataFrame],
    paths: list[str],
    local_documents: list[Record],
    remote_documents: list[Record],
) -> list[Source]:
    context = spark.sparkContext

    def read_frames(columns: Sequence[str]) -> RDD[Iterable[Record]]:
        frame = reduce(DataFrame.unionByName, frames).select(*columns)
        return to_batches(frame).map(lambda batch: batch.to_pylist())

    def read_paths(columns: Sequence[str]) -> RDD[Iterable[Record]]:
        schema = pa.schema(map(RAW_SCHEMA.field, columns))
        return scan_parquet(context, paths, schema).map(lambda batch: batch.to_pylist())

    def bind_documents(records: list[Record], read_contents: Callable[[], RDD[Any]]) -> Source:
        return lambda columns: (
            read_contents() if "content" in columns else context.parallelize([records], 1)
        )

    read_local = partial(read_local_documents, context, local_documents)
    read_remote = partial(read_remote_documents, spark, remote_documents)
    sources = (
        (frames, read_frames),
        (paths, read_paths),
        (local_documents, bind_documents(local_documents, read_local)),
        (remote_documents, bind_documents(remote_documents, read_remote)),
    )
    return [source for items, source in sources if items]


def _open_plain_tables(
    spark: SparkSession, listing: InputListing, options: SourceOptions
) -> list[ParquetTable]:
    """Return the Parquet files that the workers read directly."""
    tables = []
    for uri in (file.uri for file in listing.files):
        if get_suffix(uri) != ".parquet" or is_remote(uri) or _PARTITION_DIRECTORY.search(uri):
            continue
        if table := open_plain_table(uri, options.get_options(uri)):
            require_named_columns(uri, table.names, ["text"], options)
            tables.append(table)
    return tables if is_mounted_on_executors(spark, [table.path for table in tables]) else []


def _stage_inputs(
    spark: SparkSession,
    listing: InputListing,
    options: SourceOptions,
    directory: Path,
    tables: list[ParquetTable],
) -> tuple[FileStager, list[DataFrame]]:
    """Return what was staged in `directory`, and what Spark reads directly, besides `tables`."""
    frames = {
        f"{DATAFRAME_SOURCE} {n}" if n > 1 else DATAFRAME_SOURCE: frame
        for n, frame in enumerate(listing.frames, 1)
    }
    stager = FileStager(directory, options, {*listing.uris, *frames})
    stager.recognized_columns |= {t.path: t.layout.describe_columns(t.names) for t in tables}
    files = [file for file in listing.files if file.uri not in stager.recognized_columns]
    parquet_uris = [file.uri for file in files if _is_read_by_spark(spark, file.uri)]
    reader = _SparkReader(spark, stager, options)
    local_files = []
    for source, frame in frames.items():
        if isinstance(frame, DataFrame):
            reader.read_frame(source, frame)
        else:
            path = write_local_frame(frame, directory / f"{source}.parquet")
            local_files.append(InputFile(source, path, ".parquet"))
    for table in listing.delta_tables:
        reader.read_frame(table.uri, spark.read.format("delta").load(to_spark_uri(table.uri)))
    reader.read_parquet_files(parquet_uris)
    documents = {file.uri for file in files if _is_remote_document(file)}
    text_uris = [uri for uri in documents if get_suffix(uri) == ".txt"]
    documents -= set(find_remote_tables(spark, text_uris, options))
    for uri in sorted({file.uri for file in files} - {*parquet_uris, *documents}):
        target = tempfile.mkdtemp(dir=directory) if is_remote(uri) else directory
        path = open_filesystem(uri, lambda: spark).download(uri, Path(target))
        local_files.append(InputFile(uri, path, get_suffix(uri)))
    stager.stage_files(local_files, sorted(documents))
    return stager, reader.parts


def _is_remote_document(file: FileInfo) -> bool:
    is_readable = 0 < file.size <= MAX_DOCUMENT_BYTES and "/_" not in file.uri  # as Spark requires
    return is_remote(file.uri) and get_suffix(file.uri) in DOCUMENT_SUFFIXES and is_readable


def _is_read_by_spark(spark: SparkSession, uri: str) -> bool:
    if get_suffix(uri) != ".parquet":
        return False
    if is_remote(uri):
        return True
    try:
        schema = pq.read_schema(uri)
    except Exception:
        return False  # FileStager reports the error
    # Spark 3.5 cannot read pandas' nanosecond timestamps, and drops a column's time zone.
    has_unsupported_type = any(
        getattr(f.type, "unit", None) == "ns" or getattr(f.type, "tz", None) for f in schema
    )
    return is_local(spark) and not has_unsupported_type and not _UNSUPPORTED_BY_SPARK.search(uri)


class _SparkReader:
    """Collects in `parts` the raw records of the inputs that Spark reads directly."""

    def __init__(self, spark: SparkSession, stager: FileStager, options: SourceOptions) -> None:
        self._spark = spark
        self._stager = stager
        self._options = options
        self.parts: list[DataFrame] = []

    def read_frame(self, source: str, frame: DataFrame) -> None:
        self._add_records([source], frame, F.lit(source), F.monotonically_increasing_id() + 1)

    def read_parquet_files(self, uris: list[str]) -> None:
        """Read files with the same schema and options in one scan."""
        groups = defaultdict(list)
        for uri in uris:
            base = _PARTITION_DIRECTORY.split(uri)[0]
            directory = uri.rpartition("/")[0]
            schema = directory if is_remote(uri) else str(pq.read_schema(uri).remove_metadata())
            columns = str(self._options.get_options(uri).columns)
            groups[schema, columns, base if base != uri else None].append(uri)
        path = F.regexp_replace("_metadata.file_path", "^file:/+", "/")
        source = F.url_decode(F.regexp_replace(path, r"\+", "%2B"))
        for (*_, base_uri), group in groups.items():
            reader = self._spark.read.option("mergeSchema", is_remote(group[0]))
            if base_uri:
                reader = reader.option("basePath", to_spark_uri(base_uri))
            frame = reader.parquet(*map(to_spark_uri, group))
            self._add_records(group, frame, source, F.col("_metadata.row_index") + 1)

    def _add_records(self, names: list[str], frame: DataFrame, source: Column, row: Column) -> None:
        try:
            overrides = self._options.get_options(names[0]).columns
            records, description = to_raw_records(frame, source, row, overrides)
            for name in names:
                require_named_columns(name, frame.columns, ["text"], self._options)
        except UserError as error:
            for name in names:
                self._stager.reject_file(name, error)
        else:
            self.parts.append(records)
            self._stager.recognized_columns[names[0]] = description
