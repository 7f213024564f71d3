"""Counts of lemmas and their bigrams and trigrams."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cbtext_spark.text.chunks import to_bool_array
from cbtext_spark.text.lemmas import lemmatize_word
from cbtext_spark.text.word_lists import read_data_words
from cbtext_spark.text.words import WordSequence

MIN_PHRASE_COUNT = 3


@cache
def _load_stop_words() -> list[str]:
    return read_data_words("stop_words.txt")


def count_ngrams(texts: pa.StringArray, stop_words: list[str]) -> pa.Table:
    """Return `n`, `term`, `count` and `per_million` for each n-gram of `texts`.

    No n-gram crosses punctuation or a number, or begins or ends with a stop word.
    """
    words = WordSequence(texts)
    lemma = pa.array(map(lemmatize_word, words.distinct.to_pylist()), pa.string())
    encoded = lemma.dictionary_encode()
    codes = encoded.indices.to_numpy().astype(np.int64)[words.codes]
    size = len(encoded.dictionary)
    is_single_letter = to_bool_array(pc.less(pc.utf8_length(words.distinct), 2))[words.codes]
    is_content = ~(words.mark_words([*stop_words, *_load_stop_words()]) | is_single_letter)
    ends_clause = to_bool_array(pc.match_substring_regex(words.chunks.distinct, r"[^\p{L}]$"))
    ends_clause = ends_clause[words.chunks.rows.values] | ~words.chunks.rows.has_next()
    clause = (np.cumsum(ends_clause) - ends_clause)[words.chunk]
    parts = []
    for n in (1, 2, 3):
        first = np.flatnonzero(is_content[: max(len(codes) - n + 1, 0)])
        first = first[is_content[first + n - 1] & (clause[first] == clause[first + n - 1])]
        shape = (max(size, 1),) * n
        keys = np.ravel_multi_index([codes[first + step] for step in range(n)], shape)
        keys, counts = np.unique(keys, return_counts=True)
        is_frequent = counts >= (MIN_PHRASE_COUNT if n > 1 else 1)
        parts_by_position = map(encoded.dictionary.take, np.unravel_index(keys[is_frequent], shape))
        columns = {
            "n": np.full(is_frequent.sum(), n, np.int32),
            "term": pc.binary_join_element_wise(*parts_by_position, " "),
            "count": counts[is_frequent],
            "per_million": counts[is_frequent] * 1e6 / max(len(codes), 1),
        }
        parts.append(pa.table(columns))
    return pa.concat_tables(parts)
