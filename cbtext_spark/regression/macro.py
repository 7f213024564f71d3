"""One bank's policy rate and macro series, by month."""

import math

import pandas as pd

from cbtext_spark.errors import UserError
from cbtext_spark.regression.chow_lin import disaggregate_quarters
from cbtext_spark.regression.series_files import GDP_GROWTH, INFLATION

_MIN_QUARTERS = 12
_MIN_RATE_MONTHS = 24


def resample_monthly(rows: pd.DataFrame) -> pd.Series:
    """Return each month's last value, for every month from the first to the last."""
    ordered = rows.sort_values("date", kind="stable")
    values = ordered.groupby(ordered["date"].dt.to_period("M"))["value"].last()
    return (
        values.reindex(pd.period_range(values.index.min(), values.index.max()))
        if len(values)
        else values
    )


def is_monthly(dates: pd.Series) -> bool:
    """Return whether `dates` stand for whole months."""
    return bool((dates.dt.is_month_start | dates.dt.is_month_end).all())


def infer_period_months(dates: pd.Series) -> int:
    """Return 1, 3, 6 or 12: the months in the period for which each of the monthly `dates` stands."""
    months = 12 * dates.dt.year + dates.dt.month
    step = math.gcd(*(months - months.min()).tolist())
    return next((length for length in (12, 6, 3) if step and step % length == 0), 1)


def compute_monthly_rate(rows: pd.DataFrame) -> pd.Series:
    """Return the month-end rate. A list of changes is forward-filled; a monthly series keeps gaps."""
    rate = resample_monthly(rows)
    only_changes = len(rows) < 0.6 * len(rate) and rate.dropna().diff().ne(0).all()
    is_daily = len(rows) > 5 * rate.count()
    if only_changes or not (is_monthly(rows["date"]) or is_daily):
        rate = rate.ffill()
    changes = rate.diff().dropna()
    if len(changes) >= _MIN_RATE_MONTHS and changes.abs().between(1e-6, 0.049).mean() > 0.25:
        raise UserError(
            f"The rate of {rows['bank'].iloc[0]} moves by under 0.05 in over a quarter of its months, "
            "as a market rate or a monthly average does. Use the target rate."
        )
    ends = rate.index.to_timestamp(how="end").normalize()
    for start, end in rows[["gap_from", "gap_to"]].dropna().drop_duplicates().to_numpy():
        rate = rate.mask((ends >= start) & (ends <= end) & resample_monthly(rows).isna())
    return rate


def compute_monthly_gdp(gdp_rows: pd.DataFrame, production: pd.Series) -> pd.Series:
    gdp = resample_monthly(gdp_rows)
    if gdp.notna().all():
        return gdp
    quarterly = gdp.dropna().groupby(gdp.dropna().index.asfreq("Q")).mean()
    production = production.dropna()
    complete_quarters = (
        production.groupby(production.index.asfreq("Q")).size().loc[lambda n: n == 3].index
    )
    quarterly = quarterly[quarterly.index.isin(complete_quarters)]
    if len(quarterly) < _MIN_QUARTERS:
        return gdp[:0]
    months = pd.period_range(
        quarterly.index[0].asfreq("M", "start"), quarterly.index[-1].asfreq("M", "end")
    )
    if len(months) != 3 * len(quarterly):
        raise UserError(
            f"GDP or industrial production of {gdp_rows['bank'].iloc[0]} has gaps. Fill them, or cut the series."
        )
    return pd.Series(
        disaggregate_quarters(quarterly.to_numpy(), production[months].to_numpy()), months
    )


def _compute_yearly_growth(series: pd.Series) -> pd.Series:
    return 100 * (series / series.shift(12) - 1)


def compute_monthly_macro(series: pd.DataFrame) -> pd.DataFrame:
    """Return `inflation` and `gdp_growth` over twelve months, by month, from one bank's `series`."""

    def select_series(name: str) -> pd.DataFrame:
        return series[series["series"] == name]

    production = resample_monthly(select_series("industrial_production"))
    columns = {
        INFLATION: _compute_yearly_growth(resample_monthly(select_series("cpi"))),
        GDP_GROWTH: _compute_yearly_growth(
            compute_monthly_gdp(select_series("real_gdp"), production)
        ),
    }
    for name in columns:
        if len(monthly_values := resample_monthly(select_series(name))):
            # A quarter's growth, which is dated by one of its months, is known in the last.
            by_quarter = monthly_values.groupby(monthly_values.index.asfreq("Q")).first()
            first, last = by_quarter.index[[0, -1]]
            months = pd.period_range(first.asfreq("M", "start"), last.asfreq("M", "end"))
            quarterly = by_quarter.reindex(months.asfreq("Q")).set_axis(months + 2)
            columns[name] = (
                monthly_values if monthly_values.count() > 1.5 * by_quarter.count() else quarterly
            )
    return pd.DataFrame(
        {name: values for name, values in columns.items() if len(values)}, dtype=float
    ).reindex(columns=list(columns))
