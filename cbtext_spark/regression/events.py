"""Event studies: a market's move on a day, against the change in a measure on that day."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.io.auxiliary_tables import parse_numbers
from cbtext_spark.io.columns import to_identifier
from cbtext_spark.io.sql import filter_rows
from cbtext_spark.regression.dated_files import read_dated_table
from cbtext_spark.regression.series_files import FileOptions

_MIN_EVENTS = 10
_MAX_AUTOCORRELATION = 0.9  # of moves; prices and yields are near 1


def read_market_moves(
    path: Path, column: str, where: str | None, difference: bool, options: FileOptions
) -> pd.Series:
    """Return `column` by date, for the rows that pass `where`; with `difference`, its changes."""
    rows = read_dated_table(path, options)
    name = to_identifier(column)
    if name not in rows.columns.drop("date"):
        raise UserError(f"{path} has no column '{column}'. {suggest_name(name, rows)}")
    if where:
        numeric = {n: pd.to_numeric(rows[n], errors="coerce") for n in rows.columns.drop("date")}
        typed = {n: v for n, v in numeric.items() if v.count() == rows[n].replace("", None).count()}
        labels = {n: _unify_labels(rows[n]) for n in numeric.keys() - typed.keys()}
        comparable = rows.assign(**typed, **labels).reset_index(drop=True)
        rows = rows.iloc[filter_rows(comparable, where.lower(), "--rows").index]
    rows = (
        rows.assign(**{name: parse_numbers(rows[name], path)}).dropna(subset=name).drop_duplicates()
    )
    if len(repeated := rows[rows["date"] == rows["date"][rows["date"].duplicated()].min()]):
        key = next(
            n
            for n in [*rows.columns.drop(["date", name]), name]
            if repeated[n].nunique(dropna=False) > 1
        )
        raise UserError(
            f"{path} has several rows for {repeated['date'].iloc[0]:%Y-%m-%d}. Keep one for each day, "
            f"as with --rows \"{key} = '{repeated[key].iloc[0]}'\"."
        )
    values = rows.set_index("date")[name]
    if not difference and len(values) > _MIN_EVENTS and values.autocorr() > _MAX_AUTOCORRELATION:
        raise UserError(
            f"{path}: {column} is a level, not a move. Add --difference for its change from the row before."
        )
    return values.diff().dropna() if difference else values


def _unify_labels(cells: pd.Series) -> pd.Series:
    """Return `cells` in lower case and without a stray full stop, so that `--rows` loses no event."""
    labels = cells.str.normalize("NFKC").str.lower()
    stripped = labels.str.rstrip(".")
    return labels.mask(stripped.isin(labels), stripped)


def list_events(documents: pd.DataFrame, term: str, moves: pd.Series) -> pd.DataFrame:
    """Return `change` and `move` by date. A change is against the previous day with the same kind."""
    means = documents.groupby(["kind", "date"])[term].mean().dropna()
    changes = means.groupby(level="kind").diff().groupby(level="date").mean()
    return pd.DataFrame({"change": changes, "move": moves.reindex(changes.index)}).dropna()


def regress_events(events: pd.DataFrame) -> dict[str, Any]:
    """Return the least-squares slope of `move` on `change`, with its HC1 error and t test."""
    from statsmodels.regression.linear_model import OLS

    if len(events) < _MIN_EVENTS or events.nunique().min() < 2:
        raise UserError(
            f"{len(events)} days have both a document and a market move; an event study needs "
            f"{_MIN_EVENTS} on which both vary. Check the file's dates, --bank and --kind."
        )
    regressors = np.c_[events["change"], np.ones(len(events))]
    fit = OLS(events["move"].to_numpy(), regressors).fit(cov_type="HC1", use_t=True)
    return {
        "events": len(events),
        "first_date": events.index.min().date(),
        "last_date": events.index.max().date(),
        "estimate": fit.params[0],
        "std_error": fit.bse[0],
        "p_value": fit.pvalues[0],
        "effect_of_sd": fit.params[0] * events["change"].std(),
        "r_squared": fit.rsquared,
    }
