"""The summary of a corpus, or of one batch of input records."""

import datetime as dt
from typing import NamedTuple

import pandas as pd
from pydantic import BaseModel, Field

from cbtext_spark.ingest.column_types import ColumnType

_EXPECTED_CAUSES = ("duplicate", "not_selected", "removed", "superseded")


class BankCoverage(NamedTuple):
    documents: int
    first: dt.date
    last: dt.date


class IngestSummary(BaseModel):
    documents: int
    banks: dict[str, BankCoverage]
    rejected: dict[str, int]  # by cause
    examples: dict[str, str]  # one rejection for each cause
    columns: dict[str, str] = {}  # recognized in each table that was last read
    origins: dict[str, int] = {}  # in a dry run, the documents with each set of metadata origins
    dropped: dict[str, int] = {}  # stored documents that the last change removed, by cause
    bank_names: dict[str, str] = {}  # the bank that each `source_bank` was resolved to
    user_columns: dict[str, ColumnType] | None = None  # each one's type; None before format 3
    splits_turns: bool = False  # the setting that `documents.turns` reflects
    warning: str | None = Field(default=None, exclude_if=lambda value: value is None)


def select_faults(rejections: pd.DataFrame) -> pd.DataFrame:
    """Return the `rejections` that are caused by a defect of the input."""
    return rejections[~rejections["cause"].isin(_EXPECTED_CAUSES)]


def describe_rejection(rejections: pd.DataFrame) -> str:
    """Return the source, row and reason of the first of `rejections`."""
    first = rejections.sort_values(["source", "row"]).iloc[0]
    return f"{first['source']}, row {first['row']}: {first['reason']}"


def summarize_documents(documents: pd.DataFrame, rejections: pd.DataFrame) -> IngestSummary:
    banks = {
        bank: BankCoverage(len(dates), min(dates), max(dates))
        for bank, dates in documents.groupby("bank")["date"]
    }
    return IngestSummary(
        documents=len(documents),
        banks=banks,
        rejected=rejections["cause"].value_counts().to_dict(),
        examples={cause: describe_rejection(rows) for cause, rows in rejections.groupby("cause")},
    )


def build_rejection_warning(accepted_count: int, rejections: pd.DataFrame) -> str | None:
    """Return a warning if most records were rejected for a defect, else None."""
    faults = select_faults(rejections)
    if len(faults) <= accepted_count + (rejections["cause"] == "duplicate").sum():
        return None
    most_common = faults[faults["cause"] == faults["cause"].mode()[0]]
    return (
        f"Most of the input was rejected: {len(faults):,} of {accepted_count + len(rejections):,} "
        f"records, {len(most_common):,} of them as {most_common['cause'].iloc[0]}. "
        f"For example, {describe_rejection(most_common)}."
    )
