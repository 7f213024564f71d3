"""Export of rows to a file or a database."""

import re
import uuid
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa

from cbtext_spark.errors import UserError
from cbtext_spark.io.duckdb_export import load_duckdb_table
from cbtext_spark.io.filesystem import is_remote, to_absolute_uri, to_spark_uri
from cbtext_spark.io.sql_dialects import get_dialect, get_scheme
from cbtext_spark.io.sql_loads import Merge
from cbtext_spark.io.table_writers import describe_columns, get_writer, write_atomically
from cbtext_spark.query.documents import describe_document_columns
from cbtext_spark.query.series import SERIES_COMMENTS
from cbtext_spark.runner.context import RunContext
from cbtext_spark.spark import jdbc
from cbtext_spark.spark.hadoop import open_filesystem
from cbtext_spark.spark.session import is_local
from cbtext_spark.warehouse.warehouse import Warehouse

_TABLE_NAME = re.compile(r"[A-Za-z_]\w{0,50}(\.[A-Za-z_]\w{0,50})?", re.ASCII)


def is_database(target: str) -> bool:
    return get_scheme(target) is not None


def validate_target(target: str, merge: bool) -> None:
    """Raise `UserError`, before any work, if `target` has an unknown format or cannot `merge`."""
    if merge and not get_dialect(target).merge:
        raise UserError("--merge needs a jdbc: URL of PostgreSQL, MariaDB or DuckDB.")
    if not is_database(target):
        get_writer(target)


def write_result(context: RunContext, rows: pd.DataFrame, out: str | Path | None) -> pd.DataFrame:
    """Return the `rows` of a question, and write them to the file `out` if it is given."""
    if out:
        table = describe_columns(rows, describe_document_columns(context) | SERIES_COMMENTS)
        export_file(context.warehouse, table.to_reader(), str(out))
    return rows


def refuse_empty_replacement(
    warehouse: Warehouse, rows: pa.RecordBatchReader, target: str
) -> pa.RecordBatchReader:
    """Return `rows`; raise `UserError` if it has none, and `target` is a database or exists."""
    first_batch = next(filter(len, rows), None)
    if first_batch is not None:
        return pa.RecordBatchReader.from_batches(rows.schema, chain([first_batch], rows))
    if not is_database(target):
        uri = to_absolute_uri(target)
        if not open_filesystem(uri, lambda: warehouse.spark).exists(uri):
            return pa.RecordBatchReader.from_batches(rows.schema, [])
    raise UserError(
        "No row is selected, so the target is unchanged. To empty it, add --allow-empty."
    )


def export_file(warehouse: Warehouse, rows: pa.RecordBatchReader, target: str) -> int:
    """Write `rows` to the file `target`, in the format of its suffix; return the row count."""
    write = get_writer(target)
    uri = to_absolute_uri(target)
    row_count = 0

    def iterate_batches() -> Iterator[pa.RecordBatch]:
        nonlocal row_count
        for batch in rows:
            row_count += len(batch)
            yield batch

    with TemporaryDirectory(prefix="cbtext-") as directory:
        path = Path(directory, Path(uri).name) if is_remote(uri) else Path(uri)
        write_atomically(path, lambda temporary: write(temporary, rows.schema, iterate_batches()))
        if is_remote(uri):
            open_filesystem(uri, lambda: warehouse.spark).upload(path, uri)
    return row_count


def export_to_database(
    warehouse: Warehouse,
    rows: pa.RecordBatchReader,
    url: str,
    name: str,
    driver: str | None,
    merge: Merge | None,
) -> int:
    """Replace or merge the rows of the database table `name`, through a Parquet file that Spark reads."""
    if not _TABLE_NAME.fullmatch(name):
        raise UserError("--into takes a plain name, or schema.name, of letters, digits and _.")
    if get_scheme(url) == "duckdb":
        return load_duckdb_table(rows, url, name, merge)
    with TemporaryDirectory(prefix="cbtext-") as directory:
        parent = directory if is_local(warehouse.spark) else warehouse.root
        uri = f"{parent}/.export-{uuid.uuid4().hex}"
        try:
            export_file(warehouse, rows, f"{uri}/rows.parquet")
            frame = warehouse.spark.read.parquet(to_spark_uri(f"{uri}/rows.parquet"))
            return jdbc.load_table(frame, url, name, driver, merge)
        finally:
            open_filesystem(uri, lambda: warehouse.spark).delete(uri)
