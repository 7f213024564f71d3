"""Sentences as TF-IDF rows of words, word pairs and character n-grams."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy
from numpy.typing import NDArray

from cbtext_spark.text.chunks import DictionaryEncoded, split_chunks, split_words
from cbtext_spark.text.ragged import Ragged

_WORD_SEPARATOR = r"[^\p{L}\p{M}\p{N}]"
_GRAM_SIZES = (2, 3, 4, 5)


def _split_words(sentences: pa.StringArray) -> DictionaryEncoded:
    """Split `sentences` into words without case or punctuation, like most published training sets."""
    chunks = split_chunks(sentences)
    words = split_words(chunks.distinct, _WORD_SEPARATOR)
    return DictionaryEncoded(words.distinct, chunks.rows.expand_values(words.rows))


def _add_bigrams(words: DictionaryEncoded) -> DictionaryEncoded:
    codes = words.rows.values.astype(np.int64)
    size = len(words.distinct)
    paired = words.rows.has_next()
    pairs = pa.array((codes * size + np.roll(codes, -1))[paired]).dictionary_encode()
    parts = map(words.distinct.take, np.divmod(pairs.dictionary.to_numpy(), max(size, 1)))
    interleaved = np.column_stack([codes, np.full(len(codes), -1)])
    interleaved[paired, 1] = pairs.indices.to_numpy() + size
    distinct = pa.concat_arrays([words.distinct, pc.binary_join_element_wise(*parts, " ")])
    return DictionaryEncoded(
        distinct,
        Ragged(interleaved.ravel(), words.rows.offsets * 2).filter_values(interleaved.ravel() >= 0),
    )


def _split_character_ngrams(distinct: pa.StringArray) -> DictionaryEncoded:
    padded = [f" {word} " for word in distinct.to_pylist()]
    grams = [[w[i : i + n] for n in _GRAM_SIZES for i in range(len(w) - n + 1)] for w in padded]
    return DictionaryEncoded.from_lists(pa.array(grams, pa.list_(pa.string())))


def _build_count_matrix(rows: Ragged, width: int) -> scipy.sparse.csr_matrix:
    ones = np.ones(len(rows.values), np.float32)
    matrix = scipy.sparse.csr_matrix(
        (ones, rows.values.copy(), rows.offsets), (len(rows.lengths), width)
    )
    matrix.sum_duplicates()
    return matrix


def _count_known_terms(
    encoded: DictionaryEncoded, vocabulary: pa.StringArray
) -> scipy.sparse.csr_matrix:
    indices = (
        pc.index_in(encoded.distinct, vocabulary).fill_null(-1).to_numpy()[encoded.rows.values]
    )
    return _build_count_matrix(
        Ragged(indices, encoded.rows.offsets).filter_values(indices >= 0), len(vocabulary)
    )


@dataclass(frozen=True)
class TfidfFeatures:
    terms: pa.StringArray
    grams: pa.StringArray
    idf: NDArray[np.float32]  # of the terms, then of the grams

    @classmethod
    def fit(cls, sentences: pa.StringArray) -> TfidfFeatures:
        words = _split_words(sentences)
        terms, grams = (
            encoded.distinct.filter(pc.match_substring_regex(encoded.distinct, r"\S")).sort()
            for encoded in (_add_bigrams(words), _split_character_ngrams(words.distinct))
        )
        document_counts = scipy.sparse.hstack(
            cls(terms, grams, np.empty(0, np.float32)).count_features(words)
        ).getnnz(axis=0)
        return cls(
            terms, grams, np.log((1 + len(sentences)) / (1 + document_counts), dtype=np.float32) + 1
        )

    def count_features(
        self, words: DictionaryEncoded
    ) -> tuple[scipy.sparse.csr_matrix, scipy.sparse.csr_matrix]:
        """Return the term and n-gram counts; n-grams are counted once for each distinct word."""
        grams_by_word = _count_known_terms(_split_character_ngrams(words.distinct), self.grams)
        grams = _build_count_matrix(words.rows, len(words.distinct)) @ grams_by_word
        return _count_known_terms(_add_bigrams(words), self.terms), grams

    def transform(self, sentences: pa.StringArray) -> scipy.sparse.csr_matrix:
        """Return (1 + ln count) x idf, with the terms and the n-grams each normalized to length 1."""
        from sklearn.preprocessing import normalize

        blocks = self.count_features(_split_words(sentences))
        for block, idf in zip(blocks, np.split(self.idf, [len(self.terms)]), strict=True):
            block.data = (1 + np.log(block.data)) * idf[block.indices]
        return scipy.sparse.hstack([normalize(block, copy=False) for block in blocks], format="csr")
