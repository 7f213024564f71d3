"""Listing of the input files, Delta tables and DataFrames."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pyspark.sql import DataFrame, SparkSession

from cbtext_spark.errors import UserError
from cbtext_spark.ingest.read.dataframes import InputFrame
from cbtext_spark.io.archives import is_hidden
from cbtext_spark.io.filesystem import FileInfo, to_absolute_uri
from cbtext_spark.spark.hadoop import open_filesystem
from cbtext_spark.warehouse.manifest import MANIFEST_FILE
from cbtext_spark.warehouse.storage import PENDING_DIRECTORY
from cbtext_spark.warehouse.transaction import CHECKPOINT_FILE

type Input = str | Path | InputFrame
_DELTA_LOG = "/_delta_log/"
_WAREHOUSE_MARKERS = (f"/{MANIFEST_FILE}", f"/{PENDING_DIRECTORY}/{CHECKPOINT_FILE}")


@dataclass(frozen=True)
class InputListing:
    uris: list[str]  # the paths and globs as given, made absolute
    files: list[FileInfo]
    delta_tables: list[FileInfo]  # each with the total size and latest time of its log
    frames: list[InputFrame]

    @property
    def sources(self) -> list[FileInfo]:
        return self.files + self.delta_tables


def normalize_inputs(inputs: Input | Sequence[Input]) -> list[Input]:
    """Return one or more `inputs` as a list, or raise `UserError` for an unsupported type."""
    items = (
        list(inputs) if isinstance(inputs, Sequence) and not isinstance(inputs, str) else [inputs]
    )
    is_supported = (
        isinstance(i, str | Path | DataFrame) or hasattr(i, "__arrow_c_stream__") for i in items
    )
    if not items or not all(is_supported):
        raise UserError("Give one or more paths, or Spark, pandas or Polars DataFrames.")
    return items


def list_inputs(
    inputs: Sequence[Input], warehouse_root: str, get_session: Callable[[], SparkSession]
) -> InputListing:
    """List everything below `inputs`, except hidden files and warehouses."""
    absolute_uris = {to_absolute_uri(item) for item in inputs if isinstance(item, str | Path)}
    uris = sorted({open_filesystem(uri, get_session).qualify_uri(uri) for uri in absolute_uris})
    frames = [item for item in inputs if not isinstance(item, str | Path)]
    files = {file for uri in uris for file in _list_files(uri, warehouse_root, get_session)}
    logs = defaultdict(list)
    for file in files:
        if _DELTA_LOG in file.uri:
            logs[file.uri.partition(_DELTA_LOG)[0]].append(file)
    delta_tables = [
        FileInfo(table, sum(file.size for file in log), max(file.modified for file in log))
        for table, log in sorted(logs.items())
    ]
    table_prefixes = tuple(f"{table}/" for table in logs)
    plain_files = sorted(file for file in files if not file.uri.startswith(table_prefixes))
    if not (plain_files or delta_tables or frames):
        raise UserError(f"There are no files to read in {', '.join(uris) or 'the input'}.")
    return InputListing(uris, plain_files, delta_tables, frames)


def _list_files(
    uri: str, warehouse_root: str, get_session: Callable[[], SparkSession]
) -> list[FileInfo]:
    filesystem = open_filesystem(uri, get_session)
    files = []
    if not (matches := filesystem.glob(uri)):
        raise UserError(f"Nothing is at {uri}. Check the path.")
    for match in matches:
        descendants = list(filesystem.walk(match))
        roots = [warehouse_root] if warehouse_root.startswith(f"{match}/") else []
        for marker in _WAREHOUSE_MARKERS:
            roots += [f.uri.removesuffix(marker) for f in descendants if f.uri.endswith(marker)]
        prefixes = tuple(f"{root}/" for root in roots)
        files += [
            file
            for file in descendants
            if not is_hidden(file.uri[len(match) + 1 :]) and not file.uri.startswith(prefixes)
        ]
    return files
