"""What differs between databases: the driver, its options, and column types."""

from typing import NamedTuple


class MergeSyntax(NamedTuple):
    """The templates of a merge. The defaults are PostgreSQL's, which DuckDB shares."""

    is_different: str = "{0} IS DISTINCT FROM {1}"
    assignment: str = "{column} = {value}"
    update: str = "UPDATE {target} SET {assignments} FROM {staging} WHERE {condition}"
    delete_matched: str = "DELETE FROM {staging} USING {target} WHERE {condition}"
    create_index: str | None = (
        None  # on the staging table, for a database that would join by nested loops
    )


class Dialect(NamedTuple):
    driver: str | None = None  # set if its jar is fetched, and its URL separates options by &
    options: dict[str, str] = {}
    column_types: dict[str, str] = {}  # by Spark type, where Spark's own mapping fails
    has_arrays: bool = False
    merge: MergeSyntax | None = None  # if `--merge` is supported
    staging_types: dict[str, str] = {}  # where a staging table's types differ from the target's


_DIALECTS = {
    "postgresql": Dialect(
        "org.postgresql.Driver",
        {"reWriteBatchedInserts": "true"},
        has_arrays=True,
        merge=MergeSyntax(),
    ),
    "mariadb": Dialect(
        "org.mariadb.jdbc.Driver",
        # Spark has no dialect for this scheme, and quotes names as the SQL standard does.
        {"sessionVariables": "sql_mode='ANSI_QUOTES,STRICT_ALL_TABLES'"},
        {
            "string": "LONGTEXT CHARACTER SET utf8mb4",
            "boolean": "BOOLEAN",
            "timestamp": "DATETIME(6)",
        },
        merge=MergeSyntax(
            "NOT ({0} <=> {1})",
            "{target}.{column} = {value}",
            "UPDATE {target} JOIN {staging} SET {assignments} WHERE {condition}",
            "DELETE {staging} FROM {target} JOIN {staging} WHERE {condition}",
            "CREATE INDEX merge_key ON {staging} ({key})",
        ),
        staging_types={"string": "LONGTEXT COLLATE utf8mb4_nopad_bin"},  # so that "a" is not "A"
    ),
    "duckdb": Dialect(merge=MergeSyntax()),
    "snowflake": Dialect(column_types={"boolean": "BOOLEAN"}),
    "oracle": Dialect(column_types={"string": "CLOB", "double": "BINARY_DOUBLE"}),
}


def get_scheme(url: str) -> str | None:
    """Return the database's name in a `jdbc:` URL, or None for any other URI."""
    prefix, _, rest = url.partition(":")
    return rest.partition(":")[0].lower() if prefix.lower() == "jdbc" else None


def get_dialect(url: str) -> Dialect:
    return _DIALECTS.get(get_scheme(url) or "", Dialect())
