"""The `series` command: a measure by any grouping and frequency."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from pandas.api.typing import DataFrameGroupBy

from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.index.series import summarize_sums
from cbtext_spark.ingest.stage import get_user_column_types
from cbtext_spark.io.columns import to_identifier
from cbtext_spark.query.audit import correct_series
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

MEETING = "meeting"
_PERIOD_CODES = {
    "document": "D",
    "day": "D",
    "month": "M",
    "quarter": "Q",
    "year": "Y",
    "all": "",
    MEETING: "D",
}
SERIES_COMMENTS = {
    "period": "The period's first day, or the meeting's",
    "measure": "The measure",
    "lexicon": "The lexicon, classifier or rules behind it",
    "theme": "The theme, or all for whole documents",
    "topic": "The topic's number and name, or a label",
    "value": "Mean over the documents",
    "std_error": "Standard error of that mean",
    "documents": "Documents with a value",
    "low": "Lower end of the 95% interval",
    "high": "Upper end of the 95% interval",
    "audited": "Audited sentences",
    "uncorrected": "The value before the audit's correction",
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
    meetings: Sequence[str] = (),
    audit: Path | None = None,
) -> pd.DataFrame:
    """Return the mean over documents for each of `measures`, group of `by` columns and period.

    `meetings` are as for `regress`, and `audit` is a labelled sample to correct the values by.
    """
    if (frequency := frequency.lower()) not in _PERIOD_CODES:
        raise UserError(f"--frequency must be one of: {', '.join(_PERIOD_CODES)}.")
    if audit and adjust:
        raise UserError("--audit corrects plain means, so it takes no --adjust.")
    if meetings and frequency != MEETING:
        raise UserError(f"--meetings goes with --frequency {MEETING}.")
    by = list(dict.fromkeys(map(to_identifier, by)))
    uses_speakers = "speaker" in by or query.may_use_speakers
    documents = read_documents(context, [*by, *list_queried_columns(context, query)], uses_speakers)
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
    sample["period"] = _assign_periods(context, sample, frequency, meetings, group_names)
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
        rows = rows.loc[selected.index]
        series = aggregate_rows(rows)
        keys = list(series.columns[:-3])
        if audit:
            groups = _group_documents(rows, by, frequency).ngroup()
            series = correct_series(series, groups, rows, parts, measure, audit)
        names = measure.describe_columns()
        return series.assign(**names)[[*keys, *names, *series.columns.drop(keys)]]

    return pd.concat(map(aggregate_measure, measures), ignore_index=True)


def _assign_periods(
    context: RunContext,
    rows: pd.DataFrame,
    frequency: str,
    meetings: Sequence[str],
    group_names: dict[str, str],
) -> pd.Series:
    """Return each row's period. It is null for a document that precedes no meeting of its bank."""
    if frequency != MEETING:
        return rows["date"].dt.to_period(_PERIOD_CODES[frequency] or "D").dt.start_time
    from cbtext_spark.regression import command, dated_files, samples

    dates = command.read_meetings(context, list(meetings), command.build_file_options(context, []))
    dates["bank"] = dates["bank"].replace(group_names)
    parts = []
    for bank, days in rows.groupby("bank")["date"]:
        periods = samples.list_meeting_periods(dated_files.select_bank_rows(dates, bank)["date"])
        parts.append(
            periods["end"].reindex(samples.locate_periods(periods, days)).set_axis(days.index)
        )
    if all(part.isna().all() for part in parts):
        raise UserError(
            "No selected document precedes a meeting of its bank. Meetings are the days of the "
            "statements, unless --meetings gives a file of dates."
        )
    return pd.concat(parts)


def _group_documents(rows: pd.DataFrame, by: list[str], frequency: str) -> DataFrameGroupBy:
    if frequency == "all":
        rows = rows.assign(period=rows["period"].min())
    keys = list(dict.fromkeys([*by, "period", *["doc_id"] * (frequency == "document")]))
    return rows.dropna(subset="period").groupby(keys, dropna=False)


def _aggregate_documents(rows: pd.DataFrame, by: list[str], frequency: str) -> pd.DataFrame:
    groups = _group_documents(rows.assign(square=rows["value"] ** 2), by, frequency)
    sums = groups.agg(
        total=("value", "sum"), squares=("square", "sum"), documents=("value", "count")
    )
    series = summarize_sums(sums).reset_index()
    series["period"] = series["period"].dt.date
    is_ranked = frequency == "all"
    return series.sort_values("value", ascending=False, kind="stable") if is_ranked else series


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
