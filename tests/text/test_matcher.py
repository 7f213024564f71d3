import re

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbtext_spark.text.matcher import Lexicon
from cbtext_spark.text.words import WordSequence

WEIGHTS = {("good",): 1, ("stability",): 1, ("weak",): -1, ("too", "good"): -2}
LEXICON = Lexicon("test", WEIGHTS, [("price", "stability"), ("not", "only")], negation_window=3)


@pytest.mark.parametrize(
    "text, expected_weights",
    [
        ("Good, WEAK—good", [1, -1, 1]),
        ("It isn’t very good", [-1]),
        ("not at all that good", [1]),
        ("It is not. Good", [1]),
        ("not in U.S. weak", [-1]),
        ("no Mr. Weak", [1]),
        ("price stability and stability", [0, 1]),
        ("not only good", [1]),
        ("too good", [-2]),
        ("", []),
    ],
)
def test_negation_masks_and_phrases(text, expected_weights):
    assert (
        LEXICON.find_hits(WordSequence(pa.array(["never", text]))).effective_weight.tolist()
        == expected_weights
    )


@given(
    st.lists(
        st.lists(st.sampled_from(["good", "Weak", "x", " ", "-", ".", "\n", "3"])).map("".join),
        min_size=1,
    )
)
def test_plain_counts_equal_a_regular_expression(texts):
    words = WordSequence(pa.array(texts))
    hits = Lexicon("test", {("good",): 1, ("weak",): -1}).find_hits(words)
    for n, text in enumerate(texts):
        expected = [
            WEIGHTS[word,] for word in re.findall("[a-z]+", text.lower()) if (word,) in WEIGHTS
        ]
        assert (
            hits.effective_weight[words.get_document_indices(hits.position) == n].tolist()
            == expected
        )
