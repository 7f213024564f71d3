"""The user's own tables by date: controls, meeting dates and market data."""

from collections.abc import Callable, Sequence
from pathlib import Path

import pandas as pd

from cbtext_spark.errors import UserError
from cbtext_spark.io.auxiliary_tables import parse_numbers, read_all_rows, wrap_read_errors
from cbtext_spark.io.columns import build_missing_column_error, match_columns, to_identifier
from cbtext_spark.regression.series_files import (
    COLUMNS_HINT,
    FileOptions,
    parse_date_column,
    split_argument,
)
from cbtext_spark.text.banks import BankRegistry

_COLUMNS = {
    "date": "date observationdate decisiondate enddate meetingend lastday meetingdate meetingdates "
    "meeting dates datetime timeperiod period month quarter day",
    "bank": "bank centralbank country",
}


def read_dated_table(path: Path, options: FileOptions) -> pd.DataFrame:
    """Return the parsed `date`, and every other column as text, under its name as an identifier."""
    with wrap_read_errors(path):
        rows = read_all_rows(path, lambda names: len(match_columns(names, _COLUMNS)), options.roles)
        header = rows[0].header
        if (date_index := match_columns(header, _COLUMNS).get("date")) is None:
            raise build_missing_column_error("date", header, COLUMNS_HINT.format("date"))
        if any(row.header != header for row in rows):
            raise UserError("it has several tables with different columns; save one of them")
        names = [
            "date" if n == date_index else to_identifier(name) for n, name in enumerate(header)
        ]
        if repeated := [name for name in names if name and names.count(name) > 1]:
            raise UserError(f"it has two columns named {repeated[0]}")
        cells = pd.DataFrame([row.cells for row in rows], columns=names, dtype="str")
        cells = cells.loc[:, cells.columns != ""].apply(lambda column: column.str.strip())
        return parse_date_column(cells, options.order).sort_values("date", kind="stable")


def read_bank_table(argument: str, banks: BankRegistry, options: FileOptions) -> pd.DataFrame:
    """Return FILE or BANK=FILE with a canonical `bank`, which is null for rows of every bank."""
    bank, path = split_argument(argument)
    rows = read_dated_table(path, options)
    index = match_columns(list(rows), _COLUMNS).get("bank")
    names = pd.Series(bank or None, rows.index) if index is None else rows.pop(rows.columns[index])
    names = names.replace("", None).map(banks.canonicalize_name, na_action="ignore")
    rows = rows.assign(bank=names)
    return rows[names == banks.canonicalize_name(bank)] if bank else rows


def read_controls(
    arguments: Sequence[str], banks: BankRegistry, options: FileOptions, warn: Callable[[str], None]
) -> pd.DataFrame:
    """Return `bank`, `series`, `date` and `value` for each column of numbers in the files."""
    parts = [pd.DataFrame(columns=["bank", "series", "date", "value"])]
    for argument in arguments:
        rows = read_bank_table(argument, banks, options)
        names = []
        for name in rows.columns.drop(["bank", "date"]):
            if _is_text(rows[name]):
                warn(f"{argument}: the column {name} has text, so it is no control.")
            else:
                names.append(name)
        if not names:
            raise UserError(f"{argument} has no column of numbers beside its dates.")
        for name in names:
            values = parse_numbers(rows[name], f"{argument}, column {name}")
            parts.append(rows[["bank", "date"]].assign(series=name, value=values))
    controls = pd.concat(parts[1:] or parts).dropna(subset="value").drop_duplicates()
    if row := next(controls[controls.duplicated(["bank", "series", "date"])].itertuples(), None):
        raise UserError(f"--controls has two values of {row.series} on {row.date:%Y-%m-%d}.")
    return controls


def _is_text(cells: pd.Series) -> bool:
    """Return whether `cells` have more words than numbers. A few words are a fault in the file."""
    is_number = cells.str.fullmatch(r"[-+−–]?[\d.,\s'’%eE+-]*\d[\s%]*", na=False)
    is_word = cells.str.contains(r"[^\W\d]{3}", na=False) & ~cells.str.lower().isin(["nan", "null"])
    return bool(is_word.sum() > is_number.sum())


def select_bank_rows(rows: pd.DataFrame, bank: str) -> pd.DataFrame:
    return rows[rows["bank"].isna() | (rows["bank"] == bank)]
