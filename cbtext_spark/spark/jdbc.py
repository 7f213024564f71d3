"""JDBC export: rows go to a staging table, then to the target in one transaction."""

import os
import re
from contextlib import closing
from urllib.parse import unquote_plus

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from cbtext_spark.errors import UserError
from cbtext_spark.io.sql_dialects import get_dialect, select_loaded_columns
from cbtext_spark.spark.jvm import JdbcClient

_PASSWORD = re.compile(r"(?i)([?&;])(?:password|pwd)=([^&]*)")
_OTHER_SECRET = re.compile(
    r"(?i)(?:password|pwd|secret|token|key)\w*=(?=([^&]+))([^&;]*)|[/:][^/:@]+[:/]([^@/]+)@"
)


def load_table(frame: DataFrame, url: str, name: str, driver: str | None = None) -> int:
    """Replace the rows of the database table `name`, and return their count.

    A missing table is created; an existing table keeps its views and grants.
    """
    options, secrets = _build_options(url, driver)
    try:
        return _replace_rows(_convert_column_types(frame, url), name, options)
    except Exception as error:
        lines = str(getattr(error, "java_exception", error)).strip().splitlines()
        message = next((line for line in lines if re.search(r"SQL\w*Exception", line)), lines[0])
        for secret in secrets:
            message = message.replace(secret, "***")
    # Raised outside the handler: the original exception may contain the URL.
    raise UserError(f"The load failed, and the rows of {name} are as they were: {message[:500]}")


def _build_options(url: str, driver: str | None) -> tuple[dict[str, str], list[str]]:
    """Return the JDBC options, and the secrets to redact.

    The password is passed as a property, which Spark redacts in plans and logs.
    """
    secrets = [secret for groups in _OTHER_SECRET.findall(url) for secret in groups if secret]
    options = {
        "user": os.environ.get("CBTEXT_JDBC_USER"),
        "password": os.environ.get("CBTEXT_JDBC_PASSWORD"),
    }
    if (dialect := get_dialect(url)).driver:
        if re.search(r"//[^/?]*@", url):
            raise UserError("Give the user as ?user=NAME and the password in CBTEXT_JDBC_PASSWORD.")
        if match := _PASSWORD.search(url):
            options["password"] = unquote_plus(match[2])
            url = _PASSWORD.sub(r"\1", url)
    options |= dialect.options | {"url": url, "driver": driver or dialect.driver}
    secrets += filter(None, [options["password"]])
    return {key: value for key, value in options.items() if value}, sorted(
        secrets, key=len, reverse=True
    )


def _convert_column_types(frame: DataFrame, url: str) -> DataFrame:
    has_arrays = get_dialect(url).has_arrays
    for name, data_type in frame.dtypes:
        if data_type.startswith("array<array" if has_arrays else "array"):
            frame = frame.withColumn(name, F.to_json(name))
        elif data_type == "string":  # SQL strings cannot contain NUL
            frame = frame.withColumn(name, F.translate(name, "\0", "\ufffd"))
    return frame


def declare_columns(frame: DataFrame, url: str) -> str:
    """Return the column list of a CREATE TABLE statement for the database at `url`."""
    client = JdbcClient(frame.sparkSession, {"url": url})
    overrides = get_dialect(url).column_types
    declarations = []
    for field in frame.schema:
        default_type = client.get_column_type(field.dataType)
        column_type = overrides.get(field.dataType.simpleString(), default_type)
        declarations.append(f"{client.quote_name(field.name)} {column_type}")
    return ", ".join(declarations)


def _replace_rows(frame: DataFrame, name: str, options: dict[str, str]) -> int:
    client = JdbcClient(frame.sparkSession, options)
    staging_table = f"{name}__loading"
    declaration = declare_columns(frame, options["url"])
    with closing(client.open_connection(staging_table)) as connection:
        statement = connection.createStatement()
        if client.has_table(connection, staging_table):  # left by a killed load
            statement.executeUpdate(f"DROP TABLE {staging_table}")
        statement.executeUpdate(f"CREATE TABLE {staging_table} ({declaration})")
        try:
            frame.write.save(format="jdbc", mode="append", **options, dbtable=staging_table)
            if not client.has_table(connection, name):
                statement.executeUpdate(f"CREATE TABLE {name} ({declaration})")
            existing = frame.sparkSession.read.format("jdbc").load(**options, dbtable=name).columns
            names = select_loaded_columns(existing, frame.columns)
            columns = ", ".join(map(client.quote_name, names))
            connection.setAutoCommit(False)
            statement.executeUpdate(f"DELETE FROM {name}")
            row_count = statement.executeUpdate(
                f"INSERT INTO {name} ({columns}) SELECT {columns} FROM {staging_table}"
            )
            if row_count != frame.count():  # a retried task, or a second load at the same time
                raise RuntimeError(
                    "the staging table has a different row count; run the load again"
                )
            statement.executeUpdate(f"DROP TABLE {staging_table}")
            connection.commit()
        except Exception:
            if not connection.getAutoCommit():
                connection.rollback()
                connection.setAutoCommit(True)
            statement.executeUpdate(f"DROP TABLE {staging_table}")
            raise
    return int(row_count)
