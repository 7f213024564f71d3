"""Correction of a series by a labelled random sample: prediction-powered inference.

It follows PPI++ (Angelopoulos, Duchi and Zrnic 2023), with the sampling weights of Egami et al.
(2023).
"""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import scipy
from numpy.typing import NDArray

from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.io.auxiliary_tables import parse_numbers
from cbtext_spark.measures.classify import sheets
from cbtext_spark.measures.classify.labelled_sentences import normalize_label
from cbtext_spark.query.measures import Measure
from cbtext_spark.query.parts import Parts

MIN_ROWS = 30  # in a group
_MIN_MINORITY_ROWS = 5  # outside the commonest label; with fewer, the interval is too narrow
_MAX_TRAINED_SHARE = 0.05  # two independent samples may overlap by chance
_SIZE_TOLERANCE = 1.02  # a spreadsheet rounds the probabilities
_REDRAW_HINT = "Draw a new sample with `cbtext sample`, and label every row."


class Correction(NamedTuple):
    value: float
    std_error: float


def correct_mean(
    labels: NDArray,
    predictions: NDArray,
    weights: NDArray,
    population: pd.DataFrame,
    std_error: float,
) -> Correction:
    """Return s x the mean prediction in `population` + the weighted mean of (label - s x prediction).

    `population` has every sentence's `value` and `weight`, and `std_error` is that of their mean.
    The slope s, from 0 to 1, minimizes the variance: a useless classifier leaves the sample's mean.
    """
    weights = weights / weights.mean()
    all_weights = (population["weight"] / population["weight"].mean()).to_numpy()
    all_predictions = population["value"].to_numpy()
    predicted_mean = np.mean(all_weights * all_predictions)
    first_estimate = predicted_mean + np.mean(weights * (labels - predictions))
    deviations = weights * (predictions - first_estimate)
    covariance = np.cov(weights * (labels - first_estimate), deviations, bias=True)[0, 1]
    variance = np.var(np.r_[deviations, all_weights * (all_predictions - first_estimate)], ddof=1)
    slope = np.clip(covariance / ((1 + len(labels) / len(population)) * variance + 1e-300), 0, 1)
    residuals = labels - slope * predictions
    rectifier = np.mean(weights * residuals)
    rectifier_error = scipy.stats.sem(weights * (residuals - rectifier))
    return Correction(
        slope * predicted_mean + rectifier, np.hypot(slope * std_error, rectifier_error)
    )


def read_audit(path: Path, measure: Measure) -> pd.DataFrame:
    """Return each row's key, `probability`, `actual` value, and whether it `is_trained` on."""
    if not (values := measure.list_label_values()):
        raise UserError(f"--audit corrects a stance or a classifier's measure, not {measure.name}.")
    rows = sheets.read_sheet(path)
    if not {*sheets.SENTENCE_KEY, "probability", "draw"} <= set(rows):
        raise UserError(f"{path} is not a random sample: it lacks its columns. {_REDRAW_HINT}")
    if (rows["draw"].str.lower() != sheets.compute_draw_id(rows)).any():
        raise UserError(
            f"{path} is not a random sample: rows were added or removed, or a spreadsheet changed "
            f"an id, which .xlsx prevents. {_REDRAW_HINT}"
        )
    labels = rows["label"].map(normalize_label).fillna("")
    labels = labels.where(labels.isin(values), labels.str.normalize("NFKC").str.rstrip("."))
    if blank_count := (labels == "").sum():
        raise UserError(f"{path}: {blank_count} rows have no label, so the others are not random.")
    if unknown := sorted(set(labels) - set(values)):
        raise UserError(f"{path}: '{unknown[0]}' is no class. {suggest_name(unknown[0], values)}")
    probabilities = parse_numbers(rows["probability"], path)
    if not probabilities.between(0, 1, "right").all():
        raise UserError(f"{path}: each probability must be above 0 and at most 1.")
    classifier = measure.context.manifest.classifiers.get(measure.source)
    is_trained = sheets.mark_hashed_rows(rows, classifier.training_rows if classifier else "")
    count = f"{is_trained.sum()} of its {len(rows)} rows"
    if is_trained.mean() > _MAX_TRAINED_SHARE:
        raise UserError(f"{path}: {measure.source} was trained on {count}. {_REDRAW_HINT}")
    if is_trained.any():
        measure.context.progress.print_message(
            f"{path}: {count} were trained on, and are left out."
        )
    if "labelled_by" in rows and rows["labelled_by"].str.startswith(sheets.MODEL_PREFIX).any():
        measure.context.progress.print_message(
            f"{path} has model-labelled rows, which count as true."
        )
    keys = {
        "doc_id": rows["doc_id"].str.lower(),
        "sentence_index": parse_numbers(rows["sentence_index"], path).astype(int),
    }
    return pd.DataFrame(keys).assign(
        probability=probabilities, actual=labels.map(values), is_trained=is_trained
    )


def correct_series(
    series: pd.DataFrame,
    groups: pd.Series,
    rows: pd.DataFrame,
    parts: Parts,
    measure: Measure,
    path: Path,
) -> pd.DataFrame:
    """Return `series`, corrected. `groups` has the index in `series` of each part in `rows`."""
    audit = read_audit(path, measure)
    sentences = measure.read_sentence_values(rows["doc_id"].unique())
    sentences = sentences[[*sheets.SENTENCE_KEY, "value"]].assign(
        part=parts.locate_sentences(sentences)
    )
    sentences = sentences[sentences["part"].isin(rows.index)]
    if len(sentences) > _SIZE_TOLERANCE * (drawn_from := (1 / audit["probability"]).sum()):
        raise UserError(
            f"{path} was drawn from {drawn_from:,.0f} sentences, and this selection has "
            f"{len(sentences):,}. Select the documents that it was drawn from."
        )
    sizes = sentences.groupby("part")["part"].transform("size")
    sentences["weight"] = 1 / sizes  # a series counts each document equally
    sentences = sentences.merge(audit[~audit["is_trained"]], "left", sheets.SENTENCE_KEY)
    by_group = dict(list(sentences.groupby(sentences["part"].map(groups))))
    corrections = [
        _correct_group(by_group.get(group, sentences[:0]), std_error)
        for group, std_error in series["std_error"].fillna(0).items()
    ]
    columns = ["value", "std_error", "low", "high", "audited", "note"]
    corrected = pd.DataFrame(corrections, series.index, columns).astype({"note": "str"})
    corrected[["low", "high"]] = corrected[["low", "high"]].clip(*measure.bounds)
    return series.assign(**corrected, uncorrected=series["value"])


def _correct_group(sentences: pd.DataFrame, std_error: float) -> dict[str, Any]:
    sample = sentences.dropna(subset="actual")
    result: dict[str, Any] = {"audited": len(sample)}
    if len(sample) < MIN_ROWS:
        return result | {"note": f"too few audited rows: {MIN_ROWS} are needed"}
    if len(sample) - sample["actual"].value_counts().max() < _MIN_MINORITY_ROWS:
        return result | {"note": f"too few rows of a rarer class: {_MIN_MINORITY_ROWS} are needed"}
    weights = (sample["weight"] / sample["probability"]).to_numpy()
    labels, predictions = sample[["actual", "value"]].to_numpy(float).T
    value, error = correct_mean(labels, predictions, weights, sentences, std_error)
    margin = scipy.stats.t.ppf(0.975, len(sample) - 1) * error
    return result | {
        "value": value,
        "std_error": error,
        "low": value - margin,
        "high": value + margin,
    }
