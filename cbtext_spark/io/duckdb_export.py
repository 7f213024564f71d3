"""Export to a DuckDB file, from Arrow and with no JVM."""

from pathlib import Path

import pyarrow as pa

from cbtext_spark.errors import UserError
from cbtext_spark.io.sql_dialects import select_loaded_columns


def load_duckdb_table(rows: pa.RecordBatchReader, url: str, name: str) -> int:
    """Replace the rows of the table `name` in one transaction, and return their count."""
    import duckdb

    path = url.split(":", 2)[2]
    if not path or ":" in path:
        raise UserError("Give a DuckDB database as jdbc:duckdb:FILE, with a local file.")
    table = ".".join(f'"{part}"' for part in name.split("."))
    try:
        with duckdb.connect(Path(path).expanduser()) as connection:
            connection.register("cbtext_schema", rows.schema.empty_table())
            connection.register("cbtext_rows", rows)
            connection.begin()
            connection.execute(f"CREATE TABLE IF NOT EXISTS {table} AS FROM cbtext_schema")
            names = select_loaded_columns(
                connection.sql(f"FROM {table}").columns, rows.schema.names
            )
            columns = ", ".join('"{}"'.format(column.replace('"', '""')) for column in names)
            connection.execute(f"DELETE FROM {table}")
            insertion = f"INSERT INTO {table} ({columns}) SELECT {columns} FROM cbtext_rows"
            [(row_count,)] = connection.execute(insertion).fetchall()
            connection.commit()
    except duckdb.Error as error:
        cause = str(error).splitlines()[0][:500]
        raise UserError(
            f"The load failed, and the rows of {name} are as they were: {cause}"
        ) from None
    return int(row_count)
