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
from cbtext_spark.regression.formatting import (
    FIRST_STATISTIC,
    Panel,
    describe_controls,
    format_stars,
)
from cbtext_spark.regression.macro import is_monthly
from cbtext_spark.regression.samples import look_up_before
from cbtext_spark.regression.series_files import FileOptions

_MIN_EVENTS = 10
_INFERENCE = ("estimate", "std_error", "p_value")
_MAX_AUTOCORRELATION = 0.9  # of moves; prices and yields are near 1


def read_market_column(
    path: Path, column: str, where: str | None, options: FileOptions
) -> pd.Series:
    """Return `column` by date, for the rows that pass `where`."""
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
    return rows.set_index("date")[name]


def read_market_moves(
    path: Path, column: str, where: str | None, difference: bool, options: FileOptions
) -> pd.Series:
    """Return the result of `read_market_column`; with `difference`, its changes."""
    values = read_market_column(path, column, where, options)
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


def align_control(rows: pd.DataFrame, days: pd.DatetimeIndex) -> pd.Series:
    """Return the `value` of each of `days`; of a monthly or slower control, the last one known."""
    if is_monthly(rows["date"]):
        return pd.Series(look_up_before(rows, days.to_series()), days)
    values = rows.drop_duplicates("date", keep="last").set_index("date")["value"]
    return values.reindex(days).astype(float)


def regress_events(events: pd.DataFrame) -> dict[str, Any]:
    """Return the least-squares slope of `move` on `change`, with its HC1 error and t test.

    Any other column is a control, whose own figures get its name as a prefix.
    """
    from statsmodels.regression.linear_model import OLS

    if len(events) < _MIN_EVENTS or events.nunique().min() < 2:
        raise UserError(
            f"{len(events)} days have both a document and a market move, and any control; an event study needs "
            f"{_MIN_EVENTS} on which each varies. Check the file's dates, --bank and --kind."
        )
    controls = list(events.columns.drop(["change", "move"]))
    regressors = np.c_[events[["change", *controls]], np.ones(len(events))]
    if (
        np.linalg.matrix_rank(regressors) < regressors.shape[1]
        or len(events) <= regressors.shape[1]
    ):
        raise UserError(f"The controls are collinear on the {len(events)} days. Leave some out.")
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
        **{
            f"{name}_{statistic}": values[index]
            for index, name in enumerate(controls, 1)
            for statistic, values in zip(
                _INFERENCE, (fit.params, fit.bse, fit.pvalues), strict=True
            )
        },
    }


def build_event_table(results: pd.DataFrame, selection_note: str) -> tuple[list[Panel], str]:
    """Return the panel, with a column for each row of `results`, and the note below it."""
    controls = [n.removesuffix("_estimate") for n in results if n.endswith("_estimate")]
    records = results.to_dict("records")
    rows = [["", *(f"({number}) {row['term']}" for number, row in enumerate(records, 1))]]
    for title, prefix in [("Change in the measure", ""), *((n, f"{n}_") for n in controls)]:
        cells = [[row[prefix + statistic] for statistic in _INFERENCE] for row in records]
        rows.append(
            [title, *(f"{value:.3f}{format_stars(p_value)}" for value, _, p_value in cells)]
        )
        rows.append(["", *(f"({error:.3f})" for _, error, _ in cells)])
    rows.append([FIRST_STATISTIC, *(str(row["events"]) for row in records)])
    rows.append(["R2", *(f"{row['r_squared']:.3f}" for row in records)])
    rows.append(["Effect of one SD", *(f"{row['effect_of_sd']:.3f}" for row in records)])
    sample = f"Sample: {results['first_date'].min()} to {results['last_date'].max()}."
    note = (
        f"Least squares of {records[0]['column']} on each measure's change since the previous "
        "document of its kind, with a constant. HC1 errors in parentheses; one, two and three stars "
        f"mark p below 0.10, 0.05 and 0.01. {selection_note} {describe_controls(controls)}"
    )
    return [Panel(records[0]["bank"], rows, [sample])], note
