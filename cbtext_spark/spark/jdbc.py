"""JDBC export: rows go to a staging table, then to the target in one transaction."""

import os
import re
from collections.abc import Sequence
from contextlib import closing
from urllib.parse import unquote_plus

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from cbtext_spark.errors import UserError
from cbtext_spark.io.sql_dialects import get_dialect
from cbtext_spark.io.sql_loads import Load, Merge, match_columns
from cbtext_spark.spark.jvm import JdbcClient

_INDEX_PREFIX_CHARACTERS = 100
_PASSWORD = re.compile(r"(?i)([?&;])(?:password|pwd)=([^&]*)")
_OTHER_SECRET = re.compile(
    r"(?i)(?:password|pwd|secret|token|key)\w*=(?=([^&]+))([^&;]*)|[/:][^/:@]+[:/]([^@/]+)@"
)


def load_table(
    frame: DataFrame, url: str, name: str, driver: str | None = None, merge: Merge | None = None
) -> int:
    """Replace or merge the rows of the database table `name`, and return their count.

    A missing table is created; an existing table keeps its views and grants.
    """
    options, secrets = _build_options(url, driver)
    try:
        return _load_rows(_convert_column_types(frame, url), name, options, merge)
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


def declare_columns(frame: DataFrame, url: str, is_staging: bool = False) -> str:
    """Return the column list of a CREATE TABLE statement for the database at `url`."""
    client = JdbcClient(frame.sparkSession, {"url": url})
    dialect = get_dialect(url)
    overrides = dialect.column_types | (dialect.staging_types if is_staging else {})
    declarations = []
    for field in frame.schema:
        default_type = client.get_column_type(field.dataType)
        column_type = overrides.get(field.dataType.simpleString(), default_type)
        declarations.append(f"{client.quote_name(field.name)} {column_type}")
    return ", ".join(declarations)


def _format_index_key(frame: DataFrame, client: JdbcClient, key: Sequence[str]) -> str:
    """Return the columns of an index on `key`, with a prefix of each text."""
    types = dict(frame.dtypes)
    prefix = f"({_INDEX_PREFIX_CHARACTERS})"
    return ", ".join(client.quote_name(n) + prefix * (types[n] == "string") for n in key)


def _load_rows(frame: DataFrame, name: str, options: dict[str, str], merge: Merge | None) -> int:
    client = JdbcClient(frame.sparkSession, options)
    url = options["url"]
    syntax = get_dialect(url).merge
    staging_table = f"{name}__loading"
    row_count = frame.count()
    with closing(client.open_connection(staging_table)) as connection:
        statement = connection.createStatement()
        if client.has_table(connection, staging_table):  # left by a killed load
            statement.executeUpdate(f"DROP TABLE {staging_table}")
        declaration = declare_columns(frame, url, is_staging=bool(merge))
        statement.executeUpdate(f"CREATE TABLE {staging_table} ({declaration})")
        try:
            frame.write.save(format="jdbc", mode="append", **options, dbtable=staging_table)
            if not client.has_table(connection, name):
                statement.executeUpdate(f"CREATE TABLE {name} ({declare_columns(frame, url)})")
            existing = frame.sparkSession.read.format("jdbc").load(**options, dbtable=name).columns
            columns = match_columns(existing, frame.columns)
            load = Load(name, staging_table, columns, client.quote_name)
            statements = load.list_statements(merge, syntax)
            if merge and syntax and syntax.create_index:
                key = _format_index_key(frame, client, merge.key)
                statement.executeUpdate(syntax.create_index.format(staging=staging_table, key=key))
            connection.setAutoCommit(False)
            staged = statement.executeQuery(f"SELECT count(*) FROM {staging_table}")
            staged.next()
            if staged.getLong(1) != row_count:  # a retried task, or a second load at the same time
                raise RuntimeError(
                    "the staging table has a different row count; run the load again"
                )
            for sql in statements:
                statement.executeUpdate(sql)
            statement.executeUpdate(f"DROP TABLE {staging_table}")
            connection.commit()
        except Exception:
            if not connection.getAutoCommit():
                connection.rollback()
                connection.setAutoCommit(True)
            statement.executeUpdate(f"DROP TABLE {staging_table}")
            raise
    return row_count
