import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from cbtext_spark.text.words import PhraseTrie, WordSequence

WORDS = ["ab", "abc", "abd", "ba", "éa"]
SENTENCES = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=6), max_size=4)
PHRASES = st.lists(st.sampled_from([*WORDS, "ab*", "a*", "é*", "zz"]), min_size=1, max_size=3)


@given(st.lists(SENTENCES, min_size=1, max_size=3), st.lists(PHRASES, max_size=6))
def test_find_phrases_equals_a_naive_search(texts, phrases):
    expected = []
    offset = 0
    for sentence in (sentence for text in texts for sentence in text):
        for entry, phrase in enumerate(phrases):
            for start in range(len(sentence) - len(phrase) + 1):
                pairs = zip(sentence[start:], phrase, strict=False)
                if all(w.startswith(p[:-1]) if "*" in p else w == p for w, p in pairs):
                    expected.append((offset + start, len(phrase), entry))
        offset += len(sentence)
    strings = [" ".join(" ".join(sentence) + "!" for sentence in text) for text in texts]
    matches = WordSequence(pa.array(strings)).find_phrases(PhraseTrie(list(map(tuple, phrases))))
    assert sorted(zip(*matches, strict=True)) == sorted(expected)
