"""The `series` command: a measure by any grouping and frequency."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.index.series import summarize_sums
from cbtext_spark.ingest.stage import get_user_column_types
from cbtext_spark.io.columns import to_identifier
from cbtext_spark.query.documents import (
    DocumentQuery,
    list_queried_columns,
    read_documents,
    resolve_bank_groups,
    select_documents,
)
from cbtext_spark.query.labels import read_labels
from cbtext_spark.query.measures import Measure
from cbtext_spark.query.parts import split_documents
from cbtext_spark.runner.context import RunContext

_PERIOD_CODES = {"document": "D", "day": "D", "month": "M", "quarter": "Q", "year": "Y", "all": ""}
SERIES_COMMENTS = {
    "period": "The period's first day",
    "measure": "The measure",
    "lexicon": "The lexicon, classifier or rules behind it",
    "theme": "The theme, or all for whole documents",
    "value": "Mean over the documents",
    "std_error": "Standard error of that mean",
    "documents": "Documents with a value",
}
_MAX_SWEEPS = 5000
_TOLERANCE = 1e-10


def compute_series(
    context: RunContext,
    query: DocumentQuery,
    measures: Sequence[Measure],
    by: Sequence[str],
    frequency: str,
    adjust: bool,
) -> pd.DataFrame:
    """Return the mean over documents for each of `measures`, group of `by` columns and period."""
    if (frequency := frequency.lower()) not in _PERIOD_CODES:
        raise UserError(f"--frequency must be one of: {', '.join(_PERIOD_CODES)}.")
    by = list(dict.fromkeys(map(to_identifier, by)))
    documents = read_documents(context, [*by, *list_queried_columns(context, query)])
    if "label" in by:
        documents["label"] = documents["doc_id"].map(read_labels(context))
    split_keys = [*by, *["speaker"] * bool(query.speakers)]
    parts = split_documents(context, documents, split_keys, measures[0].sections)
    documents = parts.rows
    if unknown := sorted(set(by) - set(documents)):
        hint = suggest_name(unknown[0], [*documents, *get_user_column_types(context), "label"])
        raise UserError(f"--by: there is no column '{unknown[0]}'. {hint}")
    selected = select_documents(context, query, documents)
    # The effects are estimated on all speakers, so that one speaker is compared with the others.
    sample = (
        select_documents(context, replace(query, speakers=()), documents) if adjust else selected
    )
    group_names = resolve_bank_groups(context, query.banks)
    sample = sample.assign(
        bank=sample["bank"].replace(group_names), date=pd.to_datetime(sample["date"])
    )
    has_one_group = len(sample[by].drop_duplicates()) < 2 and not query.speakers
    if adjust and frequency != "all" and has_one_group:
        raise UserError("--adjust compares groups within a month. Select several, or use --by.")

    def aggregate_measure(measure: Measure) -> pd.DataFrame:
        rows = sample.assign(value=parts.read_values(measure, sample))
        if adjust:
            effect_keys = list(dict.fromkeys(split_keys))
            rows["value"] = remove_fixed_effects(rows.dropna(subset="value"), effect_keys)
        series = _aggregate_documents(rows.loc[selected.index], by, frequency)
        names = {"measure": measure.name, "lexicon": measure.source, "theme": measure.theme}
        return series.assign(**names)[[*series.columns[:-3], *names, *series.columns[-3:]]]

    return pd.concat(map(aggregate_measure, measures))


def _aggregate_documents(rows: pd.DataFrame, by: list[str], frequency: str) -> pd.DataFrame:
    code = _PERIOD_CODES[frequency]
    periods = rows["date"].dt.to_period(code).dt.start_time if code else rows["date"].min()
    keys = list(dict.fromkeys([*by, "period", *["doc_id"] * (frequency == "document")]))
    groups = rows.assign(period=periods, square=rows["value"] ** 2).groupby(keys, dropna=False)
    sums = groups.agg(
        total=("value", "sum"), squares=("square", "sum"), documents=("value", "count")
    )
    series = summarize_sums(sums).reset_index()
    series["period"] = series["period"].dt.date
    return series if code else series.sort_values("value", ascending=False, kind="stable")


def remove_fixed_effects(rows: pd.DataFrame, group_columns: list[str]) -> pd.Series:
    """Return `value` less its centred month and kind effects, in a regression with group effects.

    Backfitting converges to least squares. What the data cannot attribute goes to the month.
    """
    if rows.empty:
        return rows["value"]
    factors = [pd.factorize(rows["date"].dt.to_period("M"))[0], pd.factorize(rows["kind"])[0]]
    if group_columns:
        factors.append(rows.groupby(group_columns, dropna=False).ngroup().to_numpy())
    if "kind" in group_columns:
        factors[1] = np.zeros(len(rows), int)
    residuals = rows["value"].to_numpy(copy=True)
    effects = np.zeros((len(factors), len(rows)))
    for _ in range(_MAX_SWEEPS):
        largest_step = 0.0
        for effect, codes in zip(effects, factors, strict=True):
            means = np.bincount(codes, residuals) / np.bincount(codes)
            effect += means[codes]
            residuals -= means[codes]
            largest_step = max(largest_step, abs(means).max())
        if largest_step < _TOLERANCE:
            break
    removed = effects[:2].sum(axis=0)
    return rows["value"] - (removed - removed.mean())
