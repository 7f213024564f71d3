"""Training and evaluation: labelled sentences -> weights, classifier_scores, classifier_confusion."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from cbtext_spark.errors import UserError
from cbtext_spark.measures.classify import evaluation, storage
from cbtext_spark.measures.classify.classifier import train_classifier
from cbtext_spark.measures.classify.compact_classifier import COMPACT, train_compact_arrays
from cbtext_spark.measures.classify.fine_tuning import fine_tune_classifier
from cbtext_spark.measures.classify.sheets import encode_row_hashes
from cbtext_spark.measures.classify.tables import CLASSIFIER_CONFUSION, CLASSIFIER_SCORES
from cbtext_spark.measures.pretrained.sources import resolve_source
from cbtext_spark.runner.context import RunContext
from cbtext_spark.sentiment.lexicons import load_lexicons
from cbtext_spark.text.chunks import split_chunks
from cbtext_spark.text.polarity import load_textblob_lexicon, measure_polarity
from cbtext_spark.text.words import WordSequence
from cbtext_spark.warehouse.manifest import SavedClassifier


def train_and_save_classifier(
    context: RunContext,
    name: str,
    rows: pd.DataFrame,
    algorithm: str,
    base_model: str | Path | None,
    polar_names: tuple[str | None, str | None],
) -> tuple[SavedClassifier, dict[str, Any]]:
    """Train on `rows`, store the weights and held-out metrics, and return both.

    `algorithm` applies unless `base_model` names an encoder to fine-tune.
    """
    labels = sorted(set(rows["label"]))
    training, test = _split_rows(rows, labels)
    polar_classes = evaluation.resolve_polar_classes(labels, *polar_names)
    with (
        context.progress.track_stage("classify"),
        TemporaryDirectory(prefix="cbtext-") as directory,
    ):
        context.progress.start_step("training", 0)
        if base_model:
            path = fine_tune_classifier(training, resolve_source(base_model), context.progress)
        else:
            path = _train_weights(training, algorithm, Path(directory))
        model_record = SavedClassifier(
            weights=storage.hash_weights(path),
            labels=labels,
            polar_classes=polar_classes,
            is_fine_tuned=bool(base_model),
            training_rows=encode_row_hashes(training),
        )
        storage.store_weights(context.warehouse, model_record, path)
        classifier = storage.load_weights(model_record, lambda _: path)

    texts = pa.array(test["text"].tolist())
    majority_class = training["label"].mode()[0]
    class_scores = {"classifier": classifier.predict_probabilities(texts)}
    for scorer, tone in _score_baselines(context, texts).items() if polar_classes else ():
        class_scores[scorer] = evaluation.to_class_scores(
            tone, labels, polar_classes, majority_class
        )
    results = {
        scorer: evaluation.evaluate_predictions(test["label"].to_numpy(), scores, labels)
        for scorer, scores in class_scores.items()
    }
    metrics = [{"scorer": scorer} | row for scorer, (row, _) in results.items()]
    confusion = pd.concat(cells.assign(scorer=scorer) for scorer, (_, cells) in results.items())
    warehouse = context.warehouse
    for table, table_rows in (
        (CLASSIFIER_SCORES, pd.DataFrame(metrics)),
        (CLASSIFIER_CONFUSION, confusion),
    ):
        warehouse.retain_rows(table, (), name)
        warehouse.append_rows(table, table_rows.assign(model=name), model_record.weights)
    matrix = results["classifier"][1].pivot(index="actual", columns="predicted", values="rows")
    matrix_rows = matrix.rename_axis("actual \\ predicted").reset_index().to_dict("records")
    return model_record, {"scores": metrics, "confusion": matrix_rows}


def _train_weights(rows: pd.DataFrame, algorithm: str, directory: Path) -> Path:
    """Return the weights file, which is written to `directory`."""
    labels = rows["label"].to_numpy()
    groups = rows["group"].to_numpy()
    texts = pa.array(rows["text"].tolist())
    path = directory / "weights.npz"
    if algorithm == COMPACT:
        np.savez_compressed(path, allow_pickle=False, **train_compact_arrays(texts, labels))
    else:
        path.write_bytes(train_classifier(texts, labels, groups, algorithm).to_bytes())
    return path


def _split_rows(rows: pd.DataFrame, labels: list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the training and the test rows, each with the `group` of its repeats."""
    if len(labels) < 2:
        raise UserError(
            f"The sentences have {len(labels)} class ({', '.join(labels)}); training needs two."
        )
    rows = rows.assign(group=evaluation.group_duplicate_sentences(rows["text"]))
    if "held_out" not in rows:
        rows["held_out"] = evaluation.sample_held_out(rows["label"], rows["group"].to_numpy())
    rows = rows.sort_values(["group", "text", "label"])
    training, test = (rows[rows["held_out"] == is_test] for is_test in (False, True))
    if test.empty or sorted(set(training["label"])) != labels:
        raise UserError(
            "There are too few sentences: each class needs training rows, and some must be held out."
        )
    return training, test


def _score_baselines(context: RunContext, texts: pa.StringArray) -> dict[str, np.ndarray]:
    words = WordSequence(texts)
    hits = load_lexicons(context.settings.sentiment)[0].find_hits(words)
    text_indices = words.get_document_indices(hits.position)
    return {
        "lexicon": np.bincount(text_indices, hits.effective_weight, len(texts)),
        "textblob": measure_polarity(split_chunks(texts), load_textblob_lexicon())["polarity"],
    }
