"""The default classifier on three public sets of labelled sentences, with their published splits."""

from typing import Any

import pandas as pd
import pyarrow as pa
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_union

from benchmarks.setup import DATA, FED, time_call
from cbtext_spark.measures.classify import classifier, evaluation
from cbtext_spark.measures.classify.features import TfidfFeatures
from cbtext_spark.measures.classify.labelled_sentences import read_sentences
from cbtext_spark.text.sentences import split_sentences


def _train_and_evaluate(training: Any, test: Any) -> dict[str, Any]:
    groups = evaluation.group_duplicate_sentences(training["text"])
    trained = classifier.train_classifier(
        pa.array(training["text"]), training["label"].to_numpy(), groups, "logistic"
    )
    class_scores = trained.predict_probabilities(pa.array(test["text"]))
    return evaluation.evaluate_predictions(test["label"].to_numpy(), class_scores, trained.labels)[
        0
    ]


def _compare_vectorizers() -> dict[str, float]:
    """Time the product's features against scikit-learn's equivalent vectorizers."""
    training = read_sentences(DATA / "sentences/fomc_hawkish_dovish.csv", None, None)[
        "text"
    ].tolist()
    sentences = split_sentences(pa.array(pd.read_parquet(FED)["text"][::10].tolist())).texts
    features = TfidfFeatures.fit(pa.array(training))
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+")
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    reference = make_union(words, grams).fit(training)
    seconds, _ = time_call(lambda: features.transform(pa.array(sentences)))
    reference_seconds, _ = time_call(lambda: reference.transform(sentences))
    return {
        "sentences": len(sentences),
        "seconds": seconds,
        "scikit_learn_seconds": reference_seconds,
    }


def run_benchmark() -> dict[str, Any]:
    results: dict[str, Any] = {"vectorizers": _compare_vectorizers()}
    for name in ("ECB_prelabelled_sent", "FED_prelabelled_sent_dedup"):
        rows = read_sentences(DATA / f"sentences/{name}.csv", None, None)
        results[name] = _train_and_evaluate(
            *train_test_split(rows, test_size=0.2, stratify=rows["label"], random_state=42)
        )
    splits = ("split_5768", "split_78516", "split_944601")
    for split in splits:
        rows = read_sentences(DATA / "sentences/fomc_hawkish_dovish.csv", None, split)
        results[split] = _train_and_evaluate(
            *(rows[rows["held_out"] == is_test] for is_test in (False, True))
        )
    return results | {
        "hawkish_dovish_mean_f1": sum(results[split]["f1"] for split in splits) / len(splits)
    }
