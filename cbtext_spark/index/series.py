"""The index series, computed in pandas from the sums by bank, month and label."""

import numpy as np
import pandas as pd

from cbtext_spark.index import kalman
from cbtext_spark.topics.tables import HEADLINE

_SUMS = ["all_documents", "documents", "total", "squares"]
_KEY = ["bank", "series"]
_PARAMETERS = [*_KEY, "fixed_weight", "level_variance", "document_variance"]


def summarize_sums(sums: pd.DataFrame) -> pd.DataFrame:
    """Return a measure's mean and its standard error, from `total`, `squares` and `documents`."""
    counts = sums["documents"].where(sums["documents"] > 0)
    deviations = (sums["squares"] - sums["total"] ** 2 / counts).clip(lower=0)
    variance = deviations / (counts - 1).where(counts > 1)
    columns = {"value": sums["total"] / counts, "std_error": np.sqrt(variance / counts)}
    return pd.DataFrame(columns | {"documents": sums["documents"].astype(int)})


def compute_means(sums: pd.DataFrame, frequency: str) -> pd.DataFrame:
    """Return every series for every period from a bank's first to its last; null where empty.

    A label's value is the mean of its documents and its weight is their share of the scored
    documents, so the weighted sum, CBSIw, equals the mean of all.
    """
    sums = sums.assign(period=sums["month"].dt.to_period(frequency))
    has_model = sums["bank"].isin(sums["bank"][sums["model_id"].notna()].unique())
    series_sums = pd.concat(
        [sums[has_model].rename(columns={"label": "series"}), sums.assign(series=HEADLINE)]
    )
    totals = series_sums.groupby([*_KEY, "period"])[_SUMS].sum()
    spans = sums.groupby("bank")["period"].agg(["min", "max"])
    periods = pd.concat(
        pd.DataFrame({"bank": bank, "period": pd.period_range(first, last)})
        for bank, first, last in spans.itertuples()
    )
    all_periods = series_sums[_KEY].drop_duplicates().merge(periods, on="bank")
    rows = all_periods.join(totals, on=[*_KEY, "period"]).fillna(dict.fromkeys(_SUMS, 0))
    overall = totals.xs(HEADLINE, level="series")[["documents", "all_documents"]]
    overall = rows[["bank", "period"]].join(overall, on=["bank", "period"])
    return rows.assign(
        period=rows["period"].dt.to_timestamp().dt.date,
        **summarize_sums(rows),
        weight=rows["documents"] / overall["documents"],
        label_share=rows["all_documents"] / overall["all_documents"],
    ).sort_values([*_KEY, "period"], ignore_index=True)


def _get_observations(series: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    return np.array(series["value"], float), np.array(series["documents"], float)


def estimate_parameters(monthly: pd.DataFrame, frozen: pd.DataFrame) -> pd.DataFrame:
    """Return each series' fixed weight and Kalman variances, keeping those in `frozen`.

    A series without variances, because it was too short, gets them once it is long enough. A new
    label gets no fixed weight if its bank's other labels have frozen ones.
    """
    stored = {(row.bank, row.series): row for row in frozen.itertuples()}
    banks_with_frozen_labels = {bank for bank, name in stored if name != HEADLINE}
    scored_counts = (
        monthly[monthly["series"] == HEADLINE].groupby("bank")["documents"].sum().clip(lower=1)
    )
    rows = []
    for (bank, name), series in monthly.groupby(_KEY):
        if row := stored.get((bank, name)):
            weight = row.fixed_weight
            variances = (row.level_variance, row.document_variance)
        else:
            weight = (
                0
                if bank in banks_with_frozen_labels
                else series["documents"].sum() / scored_counts[bank]
            )
            variances = np.nan, np.nan
        if np.isnan(variances[0]):
            variances = kalman.estimate_variances(*_get_observations(series)) or variances
        rows.append([bank, name, weight, *variances])
    return pd.DataFrame(rows, columns=_PARAMETERS)


def add_filtered_level(monthly: pd.DataFrame, parameters: pd.DataFrame) -> pd.DataFrame:
    filtered = np.full((2, len(monthly)), np.nan)
    indices = monthly.groupby(_KEY).indices
    (values, counts) = _get_observations(monthly)
    for row in parameters.dropna(subset="level_variance").itertuples():
        row_indices = indices[row.bank, row.series]
        variances = kalman.Variances(row.level_variance, row.document_variance)
        filtered[:, row_indices] = kalman.filter_level(
            values[row_indices], counts[row_indices], variances
        )
    return monthly.assign(filtered=filtered[0], filtered_error=filtered[1])


def decompose_changes(monthly: pd.DataFrame, parameters: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `index_changes`.

    With midpoint weights w and values s, change = sum(w x change in s) + sum(s x change in w)
    exactly. A label that is absent in one of the two months has no change of tone.
    """
    rows = monthly[[*_KEY, "month", "value", "weight"]].dropna(subset="value")
    rows = rows.merge(parameters[[*_KEY, "fixed_weight"]])
    if rows.empty:
        return pd.DataFrame()
    table = rows.pivot(index=["bank", "month"], columns="series")
    headline = table["value", HEADLINE].astype(float)
    values, weights, fixed = (table[n].astype(float) for n in ("value", "weight", "fixed_weight"))
    # CBSIw stands in for the labels of a bank that has none.
    has_labels = (values.count(axis=1) > 1).groupby("bank").transform("any")
    for frame in (values, weights, fixed):
        frame.loc[has_labels, HEADLINE] = np.nan
    weights = weights.fillna(0)
    earlier_values = values.groupby("bank").shift()
    earlier_weights = weights.groupby("bank").shift()
    current = values.fillna(earlier_values)
    previous = earlier_values.fillna(values)
    columns = {
        "value": headline,
        "fixed_weight": (values * fixed).sum(axis=1) / fixed.sum(axis=1),
        "change": headline.groupby("bank").diff(),
        "tone": ((weights + earlier_weights) / 2 * (current - previous)).sum(axis=1, min_count=1),
        "mix": ((current + previous) / 2 * (weights - earlier_weights)).sum(axis=1, min_count=1),
    }
    return pd.DataFrame(columns).reset_index()


def describe_series(monthly: pd.DataFrame, parameters: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `index_series`."""
    statistics = monthly.groupby(_KEY)["value"].agg(
        months="count", mean="mean", sd="std", min="min", max="max"
    )
    correlations = {
        bank: rows.pivot(index="month", columns="series", values="value").corr(min_periods=3)[
            HEADLINE
        ]
        for bank, rows in monthly.groupby("bank")
    }
    statistics["correlation"] = pd.concat(correlations)
    return statistics.reset_index().merge(parameters, on=_KEY, how="left")
