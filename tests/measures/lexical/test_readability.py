import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbtext_spark.measures.lexical.readability import measure_diversity, measure_readability
from cbtext_spark.text.chunks import split_chunks
from cbtext_spark.text.ragged import Ragged


def measure_texts(*texts):
    return pd.DataFrame(measure_readability(split_chunks(pa.array(texts))))


def test_readability_of_worked_examples():
    # The first two are the examples of Wikipedia's page on the Flesch-Kincaid tests.
    platypus = "The Australian platypus is seemingly a hybrid of a mammal and reptilian creature."
    rows = measure_texts(
        "The cat sat on the mat.", platypus, "Mr. Lee said U.S. rates are 2.5 now. Go!"
    )
    assert rows["flesch"][:2].tolist() == pytest.approx([116, 37.5], abs=0.2)
    assert rows["flesch_kincaid"][1] == pytest.approx(11.3, abs=0.05)
    assert rows["gunning_fog"][1] == pytest.approx(0.4 * (13 + 100 * 4 / 13))
    assert rows["smog"][1] == pytest.approx(1.043 * (4 * 30) ** 0.5 + 3.1291)
    assert rows[["words", "sentences"]].to_numpy().tolist() == [[6, 1], [13, 1], [9, 2]]


@given(st.lists(st.lists(st.integers(0, 5), min_size=1), min_size=1))
def test_diversity_equals_a_count_of_every_window(texts):
    rows = Ragged.from_lengths(np.concatenate(texts), list(map(len, texts)))
    windows = [[t[n : n + 4] for n in range(max(len(t) - 3, 1))] for t in texts]
    expected = [
        np.mean([len(set(window)) / len(window) for window in subset]) for subset in windows
    ]
    assert measure_diversity(rows, 4) == pytest.approx(expected)
