import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from cbtext_spark.text.sentences import split_sentences


@given(st.lists(st.text("ab. \n\t😀é?", max_size=30), min_size=1))
def test_sentence_offsets_cover_the_whole_text(texts):
    actual = split_sentences(pa.array(texts))
    for n, text in enumerate(texts):
        subset = [text[a:b] for text_index, a, b, _ in zip(*actual, strict=True) if text_index == n]
        assert " ".join(subset).split() == text.split()
