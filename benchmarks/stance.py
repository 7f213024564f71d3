"""The built-in sentence rules against public labels, on the half that they were not written on."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, f1_score

from benchmarks.setup import DATA, FED, WORK_DIRECTORY
from cbtext_spark import Project


def select_test_half(rows: pd.DataFrame, keys: pd.Series) -> pd.DataFrame:
    """Return the rows whose key has an odd first byte of SHA-256; the others are for development."""
    is_odd = [hashlib.sha256(key.lower().encode()).digest()[0] % 2 == 1 for key in keys]
    return rows[is_odd].reset_index(drop=True)


def score_rows(rows: pd.DataFrame) -> pd.DataFrame:
    return Project(WORK_DIRECTORY / "none").score(rows.filter(["text", "kind"]))


def evaluate_sentences(name: str) -> dict[str, Any]:
    rows = pd.read_csv(DATA / "sentences" / name, keep_default_na=False)
    scores = score_rows(rows := select_test_half(rows, rows["text"]))
    expected = rows["stance"].map({"hawkish": 1, "dovish": -1}).fillna(0)
    actual = np.sign(scores["stance"].fillna(0))
    result: dict[str, Any] = {
        "rows": len(rows),
        "stance_f1": f1_score(expected, actual, average="weighted"),
    }
    for column, label, measure in (
        ("time", "forward looking", "forward_looking"),
        ("certainty", "uncertain", "uncertainty"),
    ):
        if column in rows:
            is_labelled = rows[column] != ""
            pair = rows[column][is_labelled] == label, scores[measure][is_labelled] > 0
            result[measure] = {
                "rows": int(is_labelled.sum()),
                "f1": f1_score(*pair, average="weighted"),
                "accuracy": accuracy_score(*pair),
            }
    return result


def evaluate_fomc() -> dict[str, Any]:
    documents = pd.read_parquet(FED).query("kind in ('minutes', 'statement')")
    documents = documents.assign(date=pd.to_datetime(documents["date"]).astype("M8[us]"))
    documents = documents.sort_values("date", ignore_index=True)
    documents["stance"] = score_rows(documents)["stance"]
    june_2022 = documents[documents["date"] == "2022-06-15"].set_index("kind")["stance"][
        "statement"
    ]
    documents = select_test_half(documents, documents["date"].dt.strftime("%Y-%m-%d"))

    published = pd.read_csv(DATA / "markets/trillion_dollar_words.csv", parse_dates=["date"])
    minutes = documents.merge(published.query("kind == 'minutes'"), on=["date", "kind"])
    rates = pd.read_csv(DATA / "macro/policy_rate_changes.csv", parse_dates=["date"])
    rates = rates.query("bank == 'Fed'").astype({"date": "M8[us]"})
    changes = rates.assign(change=rates["rate"].diff())[["date", "change"]].dropna()
    statements = pd.merge_asof(  # a change takes effect on the day of its statement, or the next
        documents.query("kind == 'statement'"),
        changes,
        on="date",
        direction="forward",
        tolerance=pd.Timedelta(days=1),
    ).dropna(subset="change")
    is_correct = np.sign(statements["stance"]) == np.sign(statements["change"])
    return {
        "minutes": len(minutes),
        "correlation": minutes["stance"].corr(minutes["hawkishness"]),
        "rate_changes": len(statements),
        "right_sign": int(is_correct.sum()),
        "june_2022": june_2022,
    }


def run_benchmark() -> dict[str, Any]:
    names = ("fomc_hawkish_dovish.csv", "world_central_banks.csv")
    return {name: evaluate_sentences(name) for name in names} | {"fomc": evaluate_fomc()}
