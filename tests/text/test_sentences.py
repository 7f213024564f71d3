import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from cbtext_spark.text.chunks import FORCED_END
from cbtext_spark.text.sentences import locate_sentences, split_sentences
from cbtext_spark.text.words import WordSequence


@given(st.lists(st.text("ab. \n\t😀é?", max_size=30), min_size=1))
def test_sentence_offsets_cover_the_whole_text(texts):
    actual = split_sentences(pa.array(texts))
    for n, text in enumerate(texts):
        subset = [text[a:b] for text_index, a, b, _ in zip(*actual, strict=True) if text_index == n]
        assert " ".join(subset).split() == text.split()


_PIECES = ["a", "Mr", "U.S", "é", "1", "5", ".", "?", "”", ")", "[2]", " ", "\n", f"a{FORCED_END}"]


@given(st.lists(st.lists(st.sampled_from(_PIECES), max_size=25).map("".join), max_size=4))
def test_search_by_punctuation_finds_the_sentences_of_the_encoded_chunks(strings):
    texts = pa.array(["Sliced off.", *strings], pa.string())[1:]
    expected = locate_sentences(texts, WordSequence(texts).is_sentence_start)
    assert [a.tolist() for a in locate_sentences(texts)] == [a.tolist() for a in expected]
