"""One bank's sample: a row for each month or meeting, with its decision and its regressors.

A row's documents are those from its `start` up to, and without, its `end`.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from cbtext_spark.errors import UserError
from cbtext_spark.regression import macro
from cbtext_spark.regression.dated_files import select_bank_rows
from cbtext_spark.regression.series_files import GDP_GROWTH, INFLATION, RATE

NEXT_DECISION = "next_decision"
LAST_DECISION = "last_decision"
MONTHLY = "monthly"
MEETINGS = "meetings"
MACRO_TERMS = (GDP_GROWTH, INFLATION)
# The paper's periods; its two open-ended ones end here before the bank's next hike.
LOWER_BOUND_PERIODS = ("Fed:2011-08:2012-12", "ECB:2014-06:2022-06", "BoE:2009-03:2021-11")
# Months before a meeting's month, by which a month's figure has been published.
_PUBLICATION_LAGS = {INFLATION: 2, GDP_GROWTH: 4}
_MAX_EFFECTIVE_DELAY = pd.Timedelta(days=45)
_MAX_AGE = pd.Timedelta(days=125)


class ExcludedPeriod(NamedTuple):
    bank: str
    first: pd.Period | None
    last: pd.Period | None


@dataclass(frozen=True)
class Design:
    """The inputs of a sample and of its specifications, except the documents' values."""

    series: pd.DataFrame  # rates and macro series
    controls: pd.DataFrame
    meetings: pd.DataFrame  # `bank` and `date`
    sample: str = MONTHLY
    window: slice = field(default_factory=lambda: slice(None))
    excluded: tuple[ExcludedPeriod, ...] = ()
    has_macro: bool = False
    lags: int = 0
    horizon: int = 1
    newey_west: int | None = None

    def build_sample(self, bank: str, dates: pd.Series, sample: str) -> pd.DataFrame:
        """Return every row of `sample` between the first and last of the documents' `dates`."""
        series = self.series[self.series["bank"] == bank]
        rates = series[series["series"] == RATE]
        figures = macro.compute_monthly_macro(series)
        if sample == MONTHLY:
            rows = _list_months(rates, dates, self.horizon)
        else:
            meetings = select_bank_rows(self.meetings, bank)["date"]
            rows = _list_meetings(rates, meetings, self.horizon)
            rows = rows[(rows["end"] > dates.min()) & (rows["start"] <= dates.max())]
        for name, lag in _PUBLICATION_LAGS.items():
            months = pd.PeriodIndex(rows.index, freq="M") - lag * (sample == MEETINGS)
            rows[name] = figures[name].reindex(months).to_numpy()
        for name, values in select_bank_rows(self.controls, bank).groupby("series"):
            if name in rows:
                raise UserError(
                    f"--controls has a column {name}, which is a built-in name. Rename it."
                )
            rows[name] = look_up_before(values, rows["end"])
        return rows

    def list_controls(self, bank: str) -> list[str]:
        return sorted(set(select_bank_rows(self.controls, bank)["series"]))

    def select_periods(self, bank: str, rows: pd.DataFrame) -> pd.DataFrame:
        """Return the `rows`, indexed by date, that are in the window and not excluded."""
        indices = pd.Series(range(len(rows)), pd.PeriodIndex(rows.index, freq="M"))
        selected = set(indices.loc[self.window])
        for period in self.excluded:
            if period.bank == bank:
                selected -= set(indices.loc[period.first : period.last])
        return rows.iloc[sorted(selected)]


def name_lags(term: str, lags: int) -> list[str]:
    return [term, *(f"{term}_lag{lag}" for lag in range(1, lags + 1))]


def locate_periods(rows: pd.DataFrame, dates: pd.Series) -> np.ndarray:
    """Return the index of the row whose `start` and `end` enclose each of `dates`, or -1."""
    days = dates.to_numpy("datetime64[D]")
    indices = np.searchsorted(rows["start"].to_numpy("datetime64[D]"), days, side="right") - 1
    ends = np.append(rows["end"].to_numpy("datetime64[D]"), np.datetime64("NaT", "D"))
    return np.where(days < ends[indices], indices, -1)


def list_meeting_periods(meetings: pd.Series) -> pd.DataFrame:
    """Return the `start` of each meeting's documents, and its date as their `end`."""
    dates = pd.Series(pd.to_datetime(meetings.drop_duplicates().sort_values().to_numpy()))
    starts = np.maximum(dates - _MAX_AGE, dates.shift().fillna(dates - _MAX_AGE))
    return pd.DataFrame({"start": starts, "end": dates})


def add_text_term(
    rows: pd.DataFrame, term: str, dates: pd.Series, values: pd.Series, lags: int
) -> pd.DataFrame:
    """Return `rows` with `term`, the mean of the `values` in each row's period, and its `lags`."""
    numbers = values.to_numpy(float)
    indices = locate_periods(rows, dates)
    is_counted = (indices >= 0) & ~np.isnan(numbers)
    sums, counts = (
        np.bincount(indices[is_counted], w, len(rows)) for w in (numbers[is_counted], None)
    )
    means = pd.Series(sums / np.where(counts, counts, np.nan), rows.index)
    return rows.assign(**{name: means.shift(n) for n, name in enumerate(name_lags(term, lags))})


def _list_months(rates: pd.DataFrame, dates: pd.Series, horizon: int) -> pd.DataFrame:
    rate = macro.compute_monthly_rate(rates)
    months = pd.period_range(dates.min(), dates.max(), freq="M")
    columns = {
        LAST_DECISION: np.sign(rate.diff().round(6)),
        NEXT_DECISION: np.sign((rate.shift(-horizon) - rate).round(6)),
    }
    rows = pd.DataFrame(columns).reindex(months).set_axis(months.to_timestamp())
    return rows.assign(start=rows.index, end=(months + 1).to_timestamp())


def _list_meetings(rates: pd.DataFrame, meetings: pd.Series, horizon: int) -> pd.DataFrame:
    """A meeting's decision is the change of the rate up to the next one, within 45 days."""
    monthly_rate = macro.compute_monthly_rate(rates)
    periods = list_meeting_periods(meetings)
    dates = periods["end"]
    ends = np.minimum(
        dates + _MAX_EFFECTIVE_DELAY, dates.shift(-1).fillna(pd.Timestamp.max.floor("D"))
    )
    months = pd.PeriodIndex(dates, freq="M")
    is_known = monthly_rate.reindex(months).notna().to_numpy()
    rate = rates.set_index("date")["value"].sort_index()
    if macro.is_monthly(rates["date"]):  # each value holds at its month's end
        rate = monthly_rate.dropna()
        rate.index = rate.index.to_timestamp(how="end").normalize()
        is_known = is_known & ~months.duplicated(keep=False)  # either meeting may have moved it
    values = np.append(rate.to_numpy(), np.nan)
    before, after = (values[rate.index.searchsorted(days) - 1] for days in (dates, ends))
    changes = pd.Series(after - before).where(is_known & (dates <= rate.index.max()))
    columns = {
        LAST_DECISION: np.sign(changes.round(6)).shift(),
        NEXT_DECISION: np.sign(changes.rolling(horizon).sum().shift(1 - horizon).round(6)),
    }
    return pd.DataFrame(columns).join(periods).set_axis(pd.DatetimeIndex(dates.to_numpy()))


def look_up_before(control: pd.DataFrame, ends: pd.Series) -> np.ndarray:
    """Return the last value known before each of `ends`. A period's value is known at its end."""
    dates = control["date"]
    max_age = _MAX_AGE
    if macro.is_monthly(dates):
        period_months = macro.infer_period_months(dates)
        months_left = -dates.dt.month % period_months * dates.dt.is_month_start
        dates = (dates.dt.to_period("M") + months_left).dt.end_time.dt.normalize()
        max_age = max(max_age, pd.Timedelta(days=31 * period_months))
    values = pd.Series(control["value"].to_numpy(float), pd.DatetimeIndex(dates)).sort_index()
    values = values[~values.index.duplicated(keep="last")]
    days = pd.DatetimeIndex(ends) - pd.Timedelta(days=1)
    return values.reindex(days, method="ffill", tolerance=max_age).to_numpy()
