"""What differs between databases: the driver, its options, and column types."""

from typing import NamedTuple


class Dialect(NamedTuple):
    driver: str | None = None  # set if its jar is fetched, and its URL separates options by &
    options: dict[str, str] = {}
    column_types: dict[str, str] = {}  # by Spark type, where Spark's own mapping fails
    has_arrays: bool = False


_DIALECTS = {
    "postgresql": Dialect(
        "org.postgresql.Driver", {"reWriteBatchedInserts": "true"}, has_arrays=True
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
    ),
    "snowflake": Dialect(column_types={"boolean": "BOOLEAN"}),
    "oracle": Dialect(column_types={"string": "CLOB", "double": "BINARY_DOUBLE"}),
}


def get_scheme(url: str) -> str | None:
    """Return the database's name in a `jdbc:` URL, or None for any other URI."""
    prefix, _, rest = url.partition(":")
    return rest.partition(":")[0].lower() if prefix.lower() == "jdbc" else None


def get_dialect(url: str) -> Dialect:
    return _DIALECTS.get(get_scheme(url) or "", Dialect())


def select_loaded_columns(existing: list[str], available: list[str]) -> list[str]:
    """Return `existing` if the target has only some columns, as from an earlier release."""
    return existing if set(existing) < set(available) else available
