"""Coverage of `series --audit`'s intervals, with public labels as the truth."""

from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd
import scipy

from benchmarks.setup import DATA
from cbtext_spark.measures.compact.model import load_sentence_model
from cbtext_spark.measures.compact.tokens import tokenize_sentences
from cbtext_spark.query.audit import correct_mean

FILES = ("fomc_hawkish_dovish.csv", "world_central_banks.csv")
DRAW_COUNT = 500
AUDITED_ROWS = 200


def measure_coverage(
    labels: np.ndarray, predictions: np.ndarray, resamples: bool
) -> dict[str, float]:
    """Return how often each kind of 95% interval has the mean of all `labels`, and its mean width.

    A series' error treats the documents as a sample. If it `resamples`, each draw's corpus is one.
    """
    rng = np.random.default_rng(0)
    estimates: dict[str, list[tuple[float, float]]] = defaultdict(list)
    for _ in range(DRAW_COUNT):
        corpus = rng.choice(len(labels), len(labels), replace=resamples)
        audit = corpus[:AUDITED_ROWS]
        population = pd.DataFrame({"value": predictions[corpus], "weight": 1.0})
        error = population["value"].sem()
        corrected = correct_mean(
            labels[audit], predictions[audit], np.ones(len(audit)), population, error
        )
        estimates["corrected"].append(corrected)
        estimates["audit_alone"].append((labels[audit].mean(), pd.Series(labels[audit]).sem()))
        estimates["uncorrected"].append((population["value"].mean(), error))
    result = {"share": labels.mean(), "predicted_share": predictions.mean()}
    for name, pairs in estimates.items():
        values, errors = np.transpose(pairs)
        margins = scipy.stats.t.ppf(0.975, AUDITED_ROWS - 1) * errors
        result[f"{name}_coverage"] = np.mean(abs(values - labels.mean()) <= margins)
        result[f"{name}_width"] = 2 * margins.mean()
    return result


def run_benchmark() -> dict[str, Any]:
    results = {}
    for name in FILES:
        rows = pd.read_csv(DATA / "sentences" / name, keep_default_na=False)
        labels = rows["stance" if "stance" in rows else "label"]
        stances = load_sentence_model().predict(tokenize_sentences(rows["text"].tolist())).stance
        for label, sign in (("hawkish", 1), ("dovish", -1)):
            is_actual = (labels == label).to_numpy(float)
            pair = is_actual, (stances == sign).astype(float)
            result = measure_coverage(*pair, resamples=True)
            result["fixed_corpus_coverage"] = measure_coverage(*pair, resamples=False)[
                "corrected_coverage"
            ]
            results[f"{name}, {label}"] = result
    return results
