import numpy as np
import pyarrow as pa
import pytest

from cbtext_spark.measures.classify.compact_classifier import (
    CompactClassifier,
    train_compact_arrays,
)

pytestmark = pytest.mark.integration
FRAMES = ["We discussed {} at length.", "In our view {} matters.", "The report is about {}.", "{}"]


@pytest.fixture(scope="module")
def arrays():
    labels = np.repeat(["zorblax", "quuxing", "housing"], len(FRAMES))
    texts = [frame.format(label) for label, frame in zip(labels, FRAMES * 3, strict=True)]
    return train_compact_arrays(pa.array([*texts, "..."]), np.append(labels, "housing"))


def test_it_learns_words_that_the_built_in_model_lacks(arrays):
    classifier = CompactClassifier(arrays)
    probabilities = classifier.predict_probabilities(
        pa.array([f"They said {label} is new." for label in classifier.labels])
    )
    assert probabilities.argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("name", ["embedding", "state_weights", "input_biases", "output_biases"])
def test_arrays_that_do_not_fit_are_refused(arrays, name):
    with pytest.raises(ValueError, match=name):
        CompactClassifier(arrays | {name: arrays[name][:-1]})
