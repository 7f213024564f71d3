"""Exported classifiers that are damaged, or were never written by `classify`."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pyarrow as pa
import pytest

from cbtext_spark import UserError
from cbtext_spark.measures.classify import storage
from cbtext_spark.measures.classify.classifier import train_classifier
from cbtext_spark.warehouse.manifest import SavedClassifier

TEXTS = pa.array(["rates rose", "growth fell", "rates fell a bit", "growth rose"])


def read_export(directory, algorithm, changes, **description):
    trained = train_classifier(TEXTS, np.array(list("abba")), np.arange(4), algorithm)
    arrays = dict(np.load(io.BytesIO(trained.to_bytes())))
    arrays |= {name: change(arrays.get(name)) for name, change in changes.items()}
    np.savez_compressed(weights := directory / "weights.npz", **arrays)
    values = {"weights": storage.hash_weights(weights), "labels": ["a", "b"]} | description
    with ZipFile(directory / "a.zip", "w", ZIP_DEFLATED) as archive:
        archive.writestr("classifier.json", SavedClassifier(**values).model_dump_json())
        archive.write(weights, "weights")
    return storage.read_exported_classifier(directory / "a.zip", directory)


@pytest.mark.parametrize("algorithm", ["forest", "logistic"])
def test_a_whole_export_is_accepted(tmp_path, algorithm):
    assert read_export(tmp_path, algorithm, {})[0].labels == ["a", "b"]


@pytest.mark.parametrize(
    ("algorithm", "changes", "message"),
    [
        ("forest", {"children_right": lambda nodes: nodes + 10**9}, "does not follow"),
        ("forest", {"children_left": np.zeros_like}, "does not follow"),
        ("forest", {"feature": lambda features: features + 10**6}, "feature does not exist"),
        ("forest", {"roots": lambda roots: roots[::-1]}, "roots"),
        ("forest", {"roots": lambda roots: roots.astype(float)}, "float64"),
        ("forest", {"value": lambda values: values[:-1]}, "an array"),
        ("logistic", {"weights": lambda weights: weights * np.nan}, "not finite"),
        ("logistic", {"idf": lambda idf: idf[1:]}, "an array"),
        ("logistic", {"padding": lambda _: np.zeros(110 << 20, np.uint8)}, "expands"),
    ],
)
def test_inconsistent_arrays_are_refused(tmp_path, algorithm, changes, message):
    with pytest.raises(UserError, match=message):
        read_export(tmp_path, algorithm, changes)


@pytest.mark.parametrize("description", [{"labels": ["a"]}, {"polar_classes": ["a", "c"]}])
def test_classes_must_be_those_of_the_weights(tmp_path, description):
    with pytest.raises(UserError, match="classes"):
        read_export(tmp_path, "logistic", {}, **description)
