"""The methods on whole tables."""

from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from cbtext_spark.api.base import (
    Count,
    ProjectBase,
    Result,
    Selection,
    build_query,
    expand_selection,
)

if TYPE_CHECKING:
    from pyspark.sql import DataFrame


class TableMethods(ProjectBase):
    def table(self, name: str, stale: bool = False) -> DataFrame:
        """Return a table as a Spark DataFrame.

        Args:
            name: The table's name.
        """
        from cbtext_spark.commands import read_published_table

        with self._request.open_reader() as context:
            return read_published_table(context, name, stale)

    @expand_selection
    def show(
        self,
        name: str,
        *,
        columns: str | None = None,
        limit: Count = 20,
        stale: bool = False,
        truncate: bool = False,
        **selection: Unpack[Selection],
    ) -> list[dict[str, Any]]:
        """Return a table's first rows, in key order.

        Args:
            name: The table's name, such as `sentiment_index`.
            columns: Column names, separated by commas.
            truncate: Shorten long texts and arrays.
            where: A SQL condition on the table's columns, such as `series = 'CBSIw'`.
        """
        from cbtext_spark.commands import require_published
        from cbtext_spark.query.show import open_rows, shorten_row

        with self._request.open_reader() as context:
            table = require_published(context, name, stale)
            with open_rows(context, table, build_query(selection), columns, limit) as reader:
                rows = reader.read_all()
        if truncate and not columns:
            rows = rows.select(table.names)
        return list(map(shorten_row, rows.to_pylist())) if truncate else rows.to_pylist()

    @expand_selection
    def export(
        self,
        name: str,
        to: str | Path,
        *,
        columns: str | None = None,
        into: str | None = None,
        driver: str | None = None,
        merge: bool = False,
        allow_empty: bool = False,
        stale: bool = False,
        **selection: Unpack[Selection],
    ) -> int:
        """Write a table to a file or a database, and return the number of rows.

        Args:
            name: A table's name, or `dataset` for one flat row for each document.
            to: A .csv, .parquet, .xlsx or .dta file, or a `jdbc:` URL.
            into: The database table; by default `name`.
            driver: The JDBC driver's class, for a database other than PostgreSQL, MariaDB and DuckDB.
            merge: Upsert on the table's key. Without a filter, also delete rows that the table lacks.
            allow_empty: Let an export of no rows replace a database table or a file.
            columns: Column names, separated by commas.
            where: A SQL condition on the table's columns, such as `series = 'CBSIw'`.
        """
        from cbtext_spark.commands import require_published
        from cbtext_spark.io.sql_loads import Merge
        from cbtext_spark.query import dataset, export, show

        target = str(to)
        query = build_query(selection)
        export.validate_target(target, merge)
        with self._request.open_reader([target]) as context, ExitStack() as resources:
            if name == dataset.DATASET:
                rows = dataset.build_dataset(context, query, columns).to_reader()
                key: tuple[str, ...] = ("doc_id",)
            else:
                table = require_published(context, name, stale)
                rows = resources.enter_context(show.open_rows(context, table, query, columns))
                key = table.key
            is_upsert_only = merge and query != build_query({})
            if not (allow_empty or is_upsert_only):
                rows = export.refuse_empty_replacement(context.warehouse, rows, target)
            if export.is_database(target):
                merging = Merge(key, deletes_missing=not is_upsert_only) if merge else None
                return export.export_to_database(
                    context.warehouse, rows, target, into or name, driver, merging
                )
            return export.export_file(context.warehouse, rows, target)

    def register(self, database: str, *, persistent: bool = False) -> list[str]:
        """Register the tables in the session's catalog, and return the SQL statements.

        Args:
            database: The catalog's database.
            persistent: Refuse a catalog that ends with the session, as the command line does.
        """
        from cbtext_spark.query.register import register_tables

        with self._request.open_reader() as context:
            return register_tables(context.warehouse, database, persistent)

    def compact(self, keep_hours: float = 168) -> dict[str, int]:
        """Merge small files, delete those of old versions, and return file counts and sizes.

        Args:
            keep_hours: Keep the files of versions this recent.
        """
        return self._request.compact_warehouse(keep_hours)

    def status(self) -> Result:
        """Return each stage's state, the time of the last success, the format version and the settings."""
        return self._request.describe_status()

    def summary(self) -> Result:
        """Return the summary of each fresh main stage."""
        from cbtext_spark.commands import summarize_warehouse

        with self._request.open_reader() as context:
            return summarize_warehouse(context)
