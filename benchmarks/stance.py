"""The built-in model and the rules, on rows that neither was trained on or tuned to."""

import hashlib
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import accuracy_score, f1_score

from benchmarks.setup import DATA, FED, ROOT, WORK_DIRECTORY
from cbtext_spark import Project
from training.splits import assign_split

_SIGNS = {"hawkish": 1, "dovish": -1}
_RATE_NAMES = {
    "Board of Governors of the Federal Reserve System": "Fed",
    "European Central Bank": "ECB",
    "Bank of England": "BoE",
    "Bank of Canada": "BoC",
}
_DECISION_FILES = ["corpus/fed_board", "corpus/ecb", "corpus/bank_of_england"]
_DECISION_FILES += ["speeches/bank_of_canada_statements"]


def select_test_half(rows: pd.DataFrame, keys: pd.Series) -> pd.DataFrame:
    """Return the rows whose key has an odd first byte of SHA-256; the others are for development."""
    is_odd = [hashlib.sha256(key.lower().encode()).digest()[0] % 2 == 1 for key in keys]
    return rows[is_odd].reset_index(drop=True)


def score_rows(rows: pd.DataFrame, source: str | None = None) -> pd.DataFrame:
    project = Project(WORK_DIRECTORY / "none", settings={"sentences.stance_model": source})
    return project.score(rows.filter(["text", "kind", "speaker"]))


def read_sentence_sets() -> dict[str, pd.DataFrame]:
    labelled = pd.read_parquet(DATA / "sentences/model_labelled.parquet")
    sets = {
        "model_labelled": labelled[labelled["source_id"].map(assign_split) == "test"][
            ["text", "stance"]
        ],
        "hard": pd.read_csv(ROOT / "benchmarks/model_written_hard_sentences.csv"),
    }
    for name in ("fomc_hawkish_dovish", "world_central_banks"):
        rows = pd.read_csv(DATA / f"sentences/{name}.csv", keep_default_na=False)
        sets[name] = select_test_half(rows, rows["text"])
    return {name: rows.reset_index(drop=True) for name, rows in sets.items()}


def evaluate_sentences(rows: pd.DataFrame, source: str | None) -> dict[str, Any]:
    scores = score_rows(rows, source)
    expected = rows["stance"].map(_SIGNS).fillna(0)
    actual = np.sign(scores["stance"].fillna(0))
    result: dict[str, Any] = {
        "rows": len(rows),
        "stance_f1": f1_score(expected, actual, average="weighted"),
        "right": (expected == actual).mean(),
        "opposite": (expected * actual < 0).mean(),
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


def correlate_minutes(source: str | None) -> dict[str, Any]:
    minutes = pd.read_parquet(FED).query("kind == 'minutes'").astype({"date": str})
    minutes = select_test_half(minutes, minutes["date"])
    published = pd.read_csv(DATA / "markets/trillion_dollar_words.csv")
    minutes = minutes.merge(published[["date", "kind", "hawkishness"]])
    stances = score_rows(minutes, source)["stance"]
    return {"minutes": len(minutes), "correlation": stances.corr(minutes["hawkishness"])}


def read_decisions() -> pd.DataFrame:
    """Return the documents that may announce a decision, with the sign of the rate's `change`."""
    documents = pd.concat(pd.read_parquet(DATA / f"{name}.parquet") for name in _DECISION_FILES)
    documents["bank"] = documents["bank"].map(_RATE_NAMES)
    documents = documents.query("kind == 'statement' or kind == 'minutes' and bank == 'BoE'")
    documents = documents.assign(date=pd.to_datetime(documents["date"]))
    changes = _read_rate_changes()
    spans = changes.groupby("bank")["date"].agg(["min", "max"]).loc[documents["bank"]]
    documents = documents[documents["date"].between(*spans.to_numpy().T)].reset_index(drop=True)
    signs = []
    for bank, date in zip(documents["bank"], documents["date"], strict=True):
        # The days from the document to the change. Until August 2015, the Bank of England's
        # minutes came two weeks after the decision; the Bank of Canada's rates are by month.
        window = {"Fed": (0, 1), "ECB": (0, 10), "BoE": (0, 1), "BoC": (1, 31)}[bank]
        if bank == "BoE" and date < pd.Timestamp("2015-08-01"):
            window = (-20, -10)
        is_near = (changes["date"] - date).dt.days.between(*window)
        signs.append(np.sign(changes["change"][is_near & (changes["bank"] == bank)].sum()))
    return documents.assign(change=signs)


def _read_rate_changes() -> pd.DataFrame:
    daily = pd.read_csv(DATA / "macro/policy_rate_changes.csv", parse_dates=["date"])
    monthly = pd.read_csv(DATA / "macro/policy_rates.csv", parse_dates=["date"]).query(
        "bank == 'BoC'"
    )
    rates = pd.concat([daily, monthly.assign(date=monthly["date"] + pd.offsets.MonthEnd())])
    rates["change"] = rates.groupby("bank")["rate"].diff()
    return rates.replace({"bank": {"ECB_DFR": "ECB"}}).dropna(subset="change")


def evaluate_decisions() -> dict[str, Any]:
    """Count a document that announces nothing as a hold."""
    rows = select_test_half(rows := read_decisions(), rows["date"].astype(str))
    decisions = score_rows(rows)["decision"]
    is_right = decisions.fillna(0) == rows["change"]
    is_change = rows["change"] != 0
    return {
        "documents": len(rows),
        "right": is_right.mean(),
        "changes": int(is_change.sum()),
        "right_changes": int(is_right[is_change].sum()),
        "without_decision": int(decisions.isna().sum()),
    }


def evaluate_landmarks() -> list[dict[str, Any]]:
    """Return each landmark with its stance, and whether that has the direction of history."""
    names = ["corpus/fed_board", "corpus/ecb", "corpus/bank_of_england", "speeches/ecb"]
    documents = pd.concat(pd.read_parquet(DATA / f"{name}.parquet") for name in names)
    documents = documents.assign(
        bank=documents["bank"].map(_RATE_NAMES), date=documents["date"].astype(str)
    )
    results = []
    for landmark in pd.read_csv(ROOT / "benchmarks/landmarks.csv").fillna("").to_dict("records"):
        rows = documents.merge(pd.DataFrame([landmark])[["date", "bank", "kind"]])
        rows = rows[rows["speaker"].fillna("").str.contains(landmark["speaker"])]
        rows = rows.loc[rows["text"].str.len().nlargest(1).index]
        stance = score_rows(rows)["stance"][0] if len(rows) else None
        is_right = None if stance is None else bool(stance * _SIGNS[landmark["direction"]] > 0)
        results.append(landmark | {"stance": stance, "is_right": is_right})
    return results


def run_benchmark() -> dict[str, Any]:
    sets = read_sentence_sets()
    results = {
        source or "model": {name: evaluate_sentences(rows, source) for name, rows in sets.items()}
        | {"fomc_minutes": correlate_minutes(source)}
        for source in (None, "rules")
    }
    return results | {"decisions": evaluate_decisions(), "landmarks": evaluate_landmarks()}
