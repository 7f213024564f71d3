"""Bank, date, speaker and title from the text alone, on the held-out half of the BIS speeches."""

import re
from collections.abc import Callable
from difflib import SequenceMatcher
from typing import Any

import pandas as pd

from benchmarks.setup import DATA, time_call
from benchmarks.stance import select_test_half
from cbtext_spark.ingest.parse.document import RecordParser
from cbtext_spark.ingest.read.options import SourceOptions
from cbtext_spark.ingest.read.schema import RAW_RECORD_COLUMNS
from cbtext_spark.text.banks import BankRegistry
from cbtext_spark.text.speakers import parse_name

BANKS = BankRegistry()


def parse_texts(texts: pd.Series) -> pd.DataFrame:
    """Parse each text as a file whose name says nothing."""
    parser = RecordParser(SourceOptions(), BANKS)
    record = dict.fromkeys(RAW_RECORD_COLUMNS) | {"source": "a.txt", "row": 1, "suffix": ".txt"}
    rows = [parser(record | {"content": text.encode()}) for text in texts]
    return pd.DataFrame(rows, texts.index).reindex(columns=["cause", *COMPARISONS])


def _is_same_title(expected: str, actual: str) -> bool:
    words = (re.findall(r"\w+", title.lower()) for title in (expected, actual))
    return SequenceMatcher(None, *words).ratio() >= 0.8


COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "bank": lambda expected, actual: BANKS.canonicalize_name(expected) == actual,
    "date": lambda expected, actual: str(expected)[:10] == str(actual),
    "speaker": lambda expected, actual: parse_name(expected).surname == parse_name(actual).surname,
    "title": _is_same_title,
}


def compare_field(expected: pd.DataFrame, actual: pd.DataFrame, name: str) -> pd.Series:
    """Return whether `name` is right, for each accepted row that has an expected value."""
    is_compared = actual["cause"].isna() & expected[name].notna()
    pairs = zip(expected[name][is_compared], actual[name][is_compared], strict=True)
    results = [pd.notna(b) and COMPARISONS[name](a, b) for a, b in pairs]
    return pd.Series(results, expected.index[is_compared])


def run_benchmark() -> dict[str, Any]:
    rows = pd.read_parquet(DATA / "speeches")
    rows = select_test_half(rows := rows[rows["id"].str.startswith("bis")], rows["id"])
    seconds, parsed = time_call(lambda: parse_texts(rows["text"]))
    return {
        "speeches": len(rows),
        "accepted": parsed["cause"].isna().mean(),
        **{name: compare_field(rows, parsed, name).mean() for name in COMPARISONS},
        "milliseconds_each": 1000 * seconds / len(rows),
    }
