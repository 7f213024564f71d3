"""A sentence classifier trained by scikit-learn and stored as plain arrays.

A pickle would execute code when loaded, and would not load under another scikit-learn release.
"""

import io
import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import scipy
from numpy.typing import NDArray

from cbtext_spark.jit import compile_lazily
from cbtext_spark.measures.classify.compact_classifier import COMPACT
from cbtext_spark.measures.classify.features import TfidfFeatures

ALGORITHMS = ("logistic", "forest", COMPACT)
_NODE_ARRAYS = ("children_left", "children_right", "feature", "threshold", "value")
_STRENGTHS = (1.0, 3.0, 10.0, 30.0, 100.0)
_FOLD_COUNT = 5
_TREE_COUNT = 100
_BATCH_SIZE = 20_000


@dataclass(frozen=True)
class Classifier:
    labels: list[str]
    features: TfidfFeatures
    arrays: dict[str, NDArray]  # `weights` and `intercepts`, or the nodes of a forest

    def predict_probabilities(self, sentences: pa.StringArray) -> NDArray:
        starts = range(0, max(len(sentences), 1), _BATCH_SIZE)
        return np.vstack([self._predict_batch(sentences[n : n + _BATCH_SIZE]) for n in starts])

    def _predict_batch(self, sentences: pa.StringArray) -> NDArray:
        rows = self.features.transform(sentences)
        if "weights" in self.arrays:
            return scipy.special.softmax(
                rows @ self.arrays["weights"] + self.arrays["intercepts"], axis=1
            )
        return _predict_forest(rows.indptr, rows.indices, rows.data, rows.shape[1], **self.arrays)

    def to_bytes(self) -> bytes:
        words = [self.labels, self.features.terms.to_pylist(), self.features.grams.to_pylist()]
        encoded = np.frombuffer(json.dumps(words).encode(), np.uint8)
        stored: dict[str, Any] = {"words": encoded, "idf": self.features.idf, **self.arrays}
        np.savez_compressed(file := io.BytesIO(), **stored)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, content: bytes) -> Classifier:
        """Return the classifier in `content`; raise `ValueError` if its arrays are inconsistent."""
        arrays = dict(np.load(io.BytesIO(content)))
        labels, terms, grams = json.loads(arrays.pop("words").tobytes())
        features = TfidfFeatures(
            pa.array(terms, pa.string()), pa.array(grams, pa.string()), arrays.pop("idf")
        )
        feature_count = len(terms) + len(grams)
        _require_array(features.idf, "f", (feature_count,))
        if arrays.keys() == {"weights", "intercepts"}:
            _require_array(arrays["weights"], "f", (feature_count, len(labels)))
            _require_array(arrays["intercepts"], "f", (len(labels),))
        else:
            _validate_forest(arrays, feature_count, len(labels))
        return cls(labels, features, arrays)


def _require_array(array: NDArray, kind: str, shape: tuple[int, ...]) -> None:
    """Raise `ValueError` unless `array` is finite, of `shape`, and of the NumPy type `kind`."""
    is_native = array.dtype in (f"{kind}4", f"{kind}8")
    if not is_native or array.shape != shape or not np.isfinite(array).all():
        raise ValueError(f"an array of {array.dtype} {array.shape} is not finite or not {shape}")


def _validate_forest(arrays: dict[str, NDArray], feature_count: int, class_count: int) -> None:
    """Raise `ValueError` unless `_predict_forest`, which checks no index, can walk every tree."""
    if arrays.keys() != {"roots", *_NODE_ARRAYS}:
        raise ValueError("its arrays are neither a linear model's nor a forest's")
    roots = arrays["roots"]
    node_count = arrays["feature"].size
    _require_array(roots, "i", (roots.size,))
    for name in ("children_left", "children_right", "feature"):
        _require_array(arrays[name], "i", (node_count,))
    _require_array(arrays["threshold"], "f", (node_count,))
    _require_array(arrays["value"], "f", (node_count, 1, class_count))
    tree_sizes = np.diff(roots, append=node_count)
    if not roots.size or roots[0] != 0 or (tree_sizes <= 0).any():
        raise ValueError("its roots do not divide the nodes into trees")
    is_split = arrays["children_left"] >= 0
    index_in_tree = (np.arange(node_count) - np.repeat(roots, tree_sizes))[is_split]
    tree_size = np.repeat(tree_sizes, tree_sizes)[is_split]
    for name in ("children_left", "children_right"):
        children = arrays[name][is_split]
        if ((children <= index_in_tree) | (children >= tree_size)).any():  # this excludes cycles
            raise ValueError("a node's child does not follow it in its tree")
    features = arrays["feature"][is_split]
    if ((features < 0) | (features >= feature_count)).any():
        raise ValueError("a node's feature does not exist")


def train_classifier(
    sentences: pa.StringArray, labels: NDArray, groups: NDArray, algorithm: str
) -> Classifier:
    """Train a classifier. `groups` is equal for repeats of a sentence, which share a fold."""
    features = TfidfFeatures.fit(sentences)
    classes, class_indices = np.unique(labels, return_inverse=True)
    rows = features.transform(sentences)
    arrays = (
        _fit_forest(rows, class_indices)
        if algorithm == "forest"
        else _fit_logistic(rows, class_indices, groups)
    )
    return Classifier(classes.tolist(), features, arrays)


def _fit_logistic(rows: Any, labels: NDArray, groups: NDArray) -> dict[str, NDArray]:
    """Fit a logistic regression with the penalty that minimizes cross-validated log loss."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import log_loss
    from sklearn.model_selection import StratifiedGroupKFold

    def fit_model(indices: Any, strength: float) -> Any:
        model = LogisticRegression(alpha=1 / strength, solver="newton-cg", class_weight="balanced")
        return model.fit(rows[indices], labels[indices])

    strength = _STRENGTHS[len(_STRENGTHS) // 2]
    if min(len(set(groups[labels == label])) for label in set(labels)) >= 2 * _FOLD_COUNT:
        folds = list(StratifiedGroupKFold(_FOLD_COUNT).split(rows, labels, groups))
        order = np.concatenate([validation for _, validation in folds])

        def compute_loss(strength: float) -> float:
            predicted = [
                fit_model(indices, strength).predict_proba(rows[validation])
                for indices, validation in folds
            ]
            return log_loss(labels[order], np.vstack(predicted))

        strength = min(_STRENGTHS, key=compute_loss)
    model = fit_model(slice(None), strength)
    first_class = (int(len(model.classes_) == 2), 0)  # of two classes, the first has no weights
    return {
        "weights": np.pad(model.coef_.T, ((0, 0), first_class)).astype(np.float32),
        "intercepts": np.pad(model.intercept_, first_class),
    }


def _fit_forest(rows: Any, labels: NDArray) -> dict[str, NDArray]:
    from sklearn.ensemble import RandomForestClassifier

    forest = RandomForestClassifier(_TREE_COUNT, random_state=0, n_jobs=-1).fit(rows, labels)
    trees = [estimator.tree_ for estimator in forest.estimators_]
    nodes = {part: np.concatenate([getattr(tree, part) for tree in trees]) for part in _NODE_ARRAYS}
    return nodes | {"roots": np.cumsum([0] + [tree.node_count for tree in trees[:-1]])}


@compile_lazily()
def _predict_forest(
    offsets: NDArray,
    columns: NDArray,
    values: NDArray,
    width: int,
    roots: NDArray,
    children_left: NDArray,
    children_right: NDArray,
    feature: NDArray,
    threshold: NDArray,
    value: NDArray,
) -> NDArray:
    votes = np.zeros((len(offsets) - 1, value.shape[2]))
    dense = np.zeros(width, np.float32)
    for row in range(len(votes)):
        span = slice(offsets[row], offsets[row + 1])
        dense[columns[span]] = values[span]
        for root in roots:
            node = root
            while children_left[node] >= 0:
                goes_left = dense[feature[node]] <= threshold[node]
                node = root + (children_left[node] if goes_left else children_right[node])
            votes[row] += value[node, 0]
        dense[columns[span]] = 0
    return votes / len(roots)
