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
    "topic": "The topic's number and name, or a label",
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
    min_documents: int = 1,
) -> pd.DataFrame:
    """Return the mean over documents for each of `measures`, group of `by` columns and period."""
    if (frequency := frequency.lower()) not in _PERIOD_CODES:
        raise UserError(f"--frequency must be one of: {', '.join(_PERIOD_CODES)}.")
    by = list(dict.fromkeys(map(to_identifier, by)))
    documents = read_documents(context, [*by, *list_queried_columns(context, query)])
    if "label" in by:
        documents["label"] = documents["doc_id"].map(read_labels(context))
    split_keys = [*by, *["speaker"] * bool(query.speakers)]
    if "section" in by and not measures[0].has_sentences:
        raise UserError(f"{measures[0].name} is a whole document's, so it has no sections.")
    turn_keys = split_keys if measures[0].has_sentences else []
    parts = split_documents(context, documents, turn_keys, measures[0].sections)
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
    is_ranking = frequency == "all" and "speaker" in by

    def aggregate_rows(rows: pd.DataFrame) -> pd.DataFrame:
        series = _aggregate_documents(rows, by, frequency)
        series = series[series["documents"] >= min_documents]
        return series.dropna(subset="speaker") if is_ranking else series

    def aggregate_measure(measure: Measure) -> pd.DataFrame:
        rows = sample.assign(value=parts.read_values(measure, sample))
        if adjust:
            effect_keys = list(dict.fromkeys(split_keys))
            scored = rows.dropna(subset="value")
            rows["value"] = remove_fixed_effects(scored, effect_keys, frequency == "all")
            if is_ranking:  # zero is the median speaker
                rows["value"] -= aggregate_rows(rows)["value"].median()
        series = aggregate_rows(rows.loc[selected.index])
        names = measure.describe_columns()
        return series.assign(**names)[[*series.columns[:-3], *names, *series.columns[-3:]]]

    return pd.concat(map(aggregate_measure, measures), ignore_index=True)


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


def remove_fixed_effects(
    rows: pd.DataFrame, group_columns: list[str], removes_months: bool
) -> pd.Series:
    """Return `value` less its centred effects of kinds, and with `removes_months` of months.

    The regression has effects for months, kinds and groups, and backfitting converges to its least
    squares. What the data cannot attribute goes to the month. In a series over time, each bank has
    its own effects, so that the mix of its own kinds moves nothing.
    """
    if rows.empty:
        return rows["value"]
    banks = pd.Series("", rows.index) if removes_months else rows["bank"]
    factors = [
        rows.groupby([banks, column]).ngroup().to_numpy()
        for column in (rows["date"].dt.to_period("M"), rows["kind"])
    ]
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
    removed = pd.Series(effects[1] + removes_months * effects[0], rows.index)
    return rows["value"] - (removed - removed.groupby(banks).transform("mean"))
