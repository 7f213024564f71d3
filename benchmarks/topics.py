"""House style, subjects and labels of the default pooled model, over seeds and with both engines."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.setup import CORPUS, DATA, ROOT, WORK_DIRECTORY, read_stage_seconds, read_table
from cbtext_spark.api import SummaryProject
from cbtext_spark.text.banks import get_bank_system

WAREHOUSE = WORK_DIRECTORY / "all_speeches"
VARIANTS: dict[str, dict[str, Any]] = {
    "keep_house_style": {"topics.keep_house_style": True},
    **{f"seed {seed}": {"topics.seeds": [seed]} for seed in (0, 100, 200)},
    "mllib": {"topics.engine": "mllib"},
}
_DEFAULTS = {"topics.engine": "fanout", "topics.seeds": None, "topics.keep_house_style": None}


def count_house_style_topics(shares: pd.DataFrame, banks: pd.Series) -> int:
    """Return how many topics have over 40%, and 2.5 times its fair share, from one bank."""
    weights = shares.groupby(banks.map(lambda bank: get_bank_system(bank) or bank)).sum()
    fair_shares = weights.sum(axis=1) / weights.to_numpy().sum()
    parts = weights / weights.sum()
    return int(((parts > 0.4) & parts.gt(2.5 * fair_shares, axis=0)).any().sum())


def compute_precision(shares: np.ndarray, subjects: np.ndarray) -> float:
    """Return the share of each speech's five nearest, by cosine, that have its subject."""
    vectors = shares / np.linalg.norm(shares, axis=1, keepdims=True)
    cosines = vectors @ vectors.T - 2 * np.eye(len(vectors))
    return float((subjects[np.argsort(-cosines)[:, :5]] == subjects[:, None]).mean())


def evaluate_warehouse(warehouse: Path) -> dict[str, Any]:
    documents = read_table(warehouse, "documents", ["doc_id", "source_id", "bank"])
    documents = documents.merge(read_table(warehouse, "index_documents", ["doc_id", "label"]))
    expected = pd.read_csv(ROOT / "benchmarks/model_labelled_speeches.csv", dtype=str)
    speeches = expected.merge(documents, on="source_id", suffixes=("", "_actual"))
    rows = read_table(warehouse, "document_topics")
    shares = rows.pivot(index="doc_id", columns="topic", values="share")
    selected = read_table(warehouse, "grid").query("selected").iloc[0]
    return {
        "k": int(selected["k"]),
        "c_v": selected["c_v"],
        "grid_seconds": read_stage_seconds(warehouse)["grid"],
        "house_style_topics": count_house_style_topics(
            shares, documents.set_index("doc_id")["bank"]
        ),
        "precision": compute_precision(
            shares.loc[speeches["doc_id"]].to_numpy(), speeches["label"].to_numpy(object)
        ),
        "right_document_labels": int((speeches["label"] == speeches["label_actual"]).sum()),
        "median_stability": read_table(warehouse, "topics")["stability"].median(),
    }


def run_variant(name: str) -> dict[str, Any]:
    project = SummaryProject(WAREHOUSE, settings=_DEFAULTS | VARIANTS[name], quiet=True)
    project.run([CORPUS, DATA / "speeches"])
    return evaluate_warehouse(WAREHOUSE)


def run_benchmark() -> dict[str, Any]:
    return {name: run_variant(name) for name in VARIANTS}
