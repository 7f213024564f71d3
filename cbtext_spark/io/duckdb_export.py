"""Export to a DuckDB file, from Arrow and with no JVM."""

from pathlib import Path

import pyarrow as pa

from cbtext_spark.errors import UserError
from cbtext_spark.io.sql_conditions import quote_name
from cbtext_spark.io.sql_dialects import get_dialect
from cbtext_spark.io.sql_loads import Load, Merge, match_columns

_NEW_FILE_CONFIG = {"storage_compatibility_version": "v1.0.0"}  # which every later DuckDB opens


def load_duckdb_table(rows: pa.RecordBatchReader, url: str, name: str, merge: Merge | None) -> int:
    """Replace or merge the rows of the table `name` in one transaction, and return their count."""
    import duckdb

    path = url.split(":", 2)[2]
    if not path or ":" in path:
        raise UserError("Give a DuckDB database as jdbc:duckdb:FILE, with a local file.")
    file = Path(path).expanduser()
    table = ".".join(map(quote_name, name.split(".")))
    try:
        with duckdb.connect(
            file, config={} if file.exists() else {**_NEW_FILE_CONFIG}
        ) as connection:
            connection.register("cbtext_rows", rows)
            staging = "CREATE OR REPLACE TEMPORARY TABLE cbtext_staging AS FROM cbtext_rows"
            [(row_count,)] = connection.execute(staging).fetchall()
            connection.begin()
            connection.execute(f"CREATE TABLE IF NOT EXISTS {table} AS FROM cbtext_staging LIMIT 0")
            columns = match_columns(connection.sql(f"FROM {table}").columns, rows.schema.names)
            load = Load(table, "cbtext_staging", columns, quote_name)
            for statement in load.list_statements(merge, get_dialect(url).merge):
                connection.execute(statement)
            connection.commit()
    except duckdb.Error as error:
        cause = str(error).splitlines()[0][:500]
        raise UserError(
            f"The load failed, and the rows of {name} are as they were: {cause}"
        ) from None
    return int(row_count)
