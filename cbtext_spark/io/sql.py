"""SQL on Arrow data with DuckDB, in bounded memory and with no access to files."""

from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa

from cbtext_spark.errors import UserError
from cbtext_spark.io.sql_conditions import parse_condition

type Relation = pa.RecordBatchReader | pa.Table | pd.DataFrame

_MEMORY_LIMIT = "2GB"  # a larger sort or aggregation spills to disk
_BATCH_ROWS = 2048


@contextmanager
def open_query(sql: str, **relations: Relation) -> Iterator[pa.RecordBatchReader]:
    """Yield the result of `sql` on `relations`. A reader among them can be scanned only once."""
    import duckdb

    with TemporaryDirectory(prefix="cbtext-") as directory:
        config = {"memory_limit": _MEMORY_LIMIT, "temp_directory": directory}
        with duckdb.connect(config={**config, "autoinstall_known_extensions": False}) as connection:
            connection.execute("SET TimeZone = 'UTC'; SET enable_external_access = false")
            for name, relation in relations.items():
                connection.register(name, relation)
            yield connection.sql(sql).to_arrow_reader(_BATCH_ROWS)


def run_query(sql: str, **relations: Relation) -> pd.DataFrame:
    with open_query(sql, **relations) as reader:
        return reader.read_all().to_pandas()


@contextmanager
def report_condition_errors(option: str = "--where") -> Iterator[None]:
    """Raise `UserError` for an invalid query, whose only variable part is the user's condition."""
    import duckdb

    try:
        yield
    except (duckdb.ProgrammingError, duckdb.DataError, duckdb.PermissionException) as error:
        lines = str(error).partition("\n\n")[0].splitlines()
        raise UserError(f"{option}: {' '.join(lines)}") from None


def filter_rows(rows: pd.DataFrame, condition: str, option: str = "--where") -> pd.DataFrame:
    """Return the `rows` for which the SQL `condition` of the user's `option` holds."""
    numbered = pa.Table.from_pandas(rows.assign(_row=range(len(rows))), preserve_index=False)
    with report_condition_errors(option):
        sql = f"SELECT _row FROM rows WHERE {parse_condition(condition, list(rows))} ORDER BY _row"
        return rows.iloc[run_query(sql, rows=numbered)["_row"]]
