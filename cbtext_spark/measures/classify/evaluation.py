"""Train-test splits and metrics for a classifier and its baselines."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cbtext_spark.errors import UserError, suggest_name

_HELD_OUT_SHARE = 0.2
# The positive and the negative class, for labels with conventional names.
_POLAR_CLASS_NAMES = (("positive", "negative"), ("pos", "neg"), ("hawkish", "dovish"), ("1", "-1"))


def group_duplicate_sentences(sentences: pd.Series) -> NDArray[np.int64]:
    """Return one group id for sentences that differ only in case, spacing or punctuation."""
    normalized = sentences.map(lambda text: "".join(filter(str.isalnum, text.casefold())))
    return pd.factorize(normalized, sort=True)[0]


def sample_held_out(
    labels: pd.Series, groups: NDArray, share: float = _HELD_OUT_SHARE
) -> NDArray[np.bool_]:
    """Return a mask of a `share` of each class's distinct sentences, each with all its repeats."""
    by_group = labels.groupby(groups).min()
    sampled = by_group.groupby(by_group).sample(frac=share, random_state=0)
    return np.isin(groups, sampled.index)


def resolve_polar_classes(
    labels: list[str], positive: str | None, negative: str | None
) -> list[str]:
    """Return the positive and the negative class, or an empty list if `labels` has none."""
    labels_by_key = {label.casefold(): label for label in labels}
    if positive or negative:
        for name in (positive, negative):
            if not name or positive == negative:
                raise UserError("Give both --positive and --negative, as two different classes.")
            if name.casefold() not in labels_by_key:
                raise UserError(f"There is no class '{name}'. {suggest_name(name, labels)}")
        return [labels_by_key[str(name).casefold()] for name in (positive, negative)]
    if set(labels) == {"0", "1"}:
        return ["1", "0"]
    return next(
        (
            [labels_by_key[a], labels_by_key[b]]
            for a, b in _POLAR_CLASS_NAMES
            if a in labels_by_key and b in labels_by_key
        ),
        [],
    )


def to_class_scores(
    tone: NDArray, labels: list[str], polar_classes: list[str], majority_class: str
) -> NDArray:
    """Convert a signed `tone` to class scores; zero selects the third class, or `majority_class`."""
    signs = [{polar_classes[0]: 1, polar_classes[1]: -1}.get(label, 0) for label in labels]
    class_scores = np.column_stack([sign * tone if sign else 2e-9 - abs(tone) for sign in signs])
    class_scores = class_scores.astype(float)
    class_scores[:, labels.index(majority_class)] += 1e-9
    return class_scores


def evaluate_predictions(
    actual: NDArray, class_scores: NDArray, labels: list[str]
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Return a row of `classifier_scores` and the rows of `classifier_confusion`."""
    from sklearn import metrics

    predicted = np.array(labels)[class_scores.argmax(axis=1)]
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        actual, predicted, average="weighted", zero_division=0
    )
    areas = [
        metrics.roc_auc_score(in_class, class_scores[:, n]) * in_class.mean()
        for n, label in enumerate(labels)
        if (in_class := actual == label).any() and not in_class.all()
    ]
    row: dict[str, Any] = {"rows": len(actual), "accuracy": float((actual == predicted).mean())}
    row |= {
        "precision": precision,
        "recall": recall,
        "f1": f1,
        "auc": sum(areas) if areas else None,
    }
    cells = pd.MultiIndex.from_product([labels, labels], names=["actual", "predicted"])
    counts = metrics.confusion_matrix(actual, predicted, labels=labels).ravel()
    return row, pd.DataFrame({"rows": counts}, cells).reset_index()
