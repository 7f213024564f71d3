"""Conversion of texts to words, of words to term codes, and of codes to tokens. No Spark."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cbtext_spark.text.chunks import (
    DictionaryEncoded,
    StringIndex,
    split_words,
    to_bool_array,
)
from cbtext_spark.text.ragged import Ragged
from cbtext_spark.tokens.collocations import JOINER, PhraseModel
from cbtext_spark.tokens.names import count_titled_chunks

ALL_BANKS = ""
# The code of a word that is its own term and in no phrase. Such words are not in the dictionary,
# whose size therefore does not follow the number of rare words.
UNLISTED = 0
_DROPPED = -1


class DocumentWords(NamedTuple):
    """A batch of documents as lower-case runs of letters."""

    doc_ids: pa.StringArray
    banks: pa.StringArray
    words: DictionaryEncoded
    titled_counts: NDArray[np.int64]  # of each distinct word, after a title or an initial

    @classmethod
    def from_texts(cls, texts: tuple[pa.RecordBatch, DictionaryEncoded]) -> DocumentWords:
        batch, chunks = texts
        distinct, by_chunk = split_words(chunks.distinct)
        titled = count_titled_chunks(chunks)[by_chunk.get_row_indices()]
        titled_counts = np.bincount(by_chunk.values, titled, len(distinct)).astype(np.int64)
        words = DictionaryEncoded(distinct, chunks.rows.expand_values(by_chunk))
        return cls(batch["doc_id"], batch["bank"], words, titled_counts)

    def count_words(self) -> pa.Table:
        distinct, rows = self.words
        counts = np.bincount(rows.values, minlength=len(distinct))
        return pa.table({"word": distinct, "count": counts, "titled": self.titled_counts})


@dataclass(frozen=True)
class TermDictionary:
    """The terms that have codes, and the user's stop terms by bank."""

    terms: pa.StringArray
    entries: StringIndex
    codes: NDArray[np.int32]  # by entry; the last is `UNLISTED`
    stop_terms: dict[str, list[str]]

    @classmethod
    def create(
        cls,
        replacements: dict[str, str | None],
        listed_terms: Iterable[str],
        stop_terms: dict[str, list[str]],
    ) -> TermDictionary:
        """`replacements` has the term, or None, of each word that is not its own term."""
        single_terms = (t for terms in stop_terms.values() for t in terms if JOINER not in t)
        terms = sorted({"", *filter(None, replacements.values()), *listed_terms, *single_terms})
        codes = {term: code for code, term in enumerate(terms)}
        codes |= {word: codes[term] if term else _DROPPED for word, term in replacements.items()}
        entries = StringIndex(pa.array(codes, pa.string()))
        return cls(
            pa.array(terms), entries, np.array([*codes.values(), UNLISTED], "i4"), stop_terms
        )

    def encode_words(self, documents: DocumentWords) -> tuple[Ragged, NDArray]:
        """Return the term codes, and for each `UNLISTED` one, in order, the index of its word."""
        distinct, rows = documents.words
        code_by_word = self.codes[self.entries.get_indices(distinct)]
        rows = rows.filter_values((code_by_word != _DROPPED)[rows.values])
        codes = code_by_word[rows.values]
        encoded = self._drop_stop_terms(Ragged(codes, rows.offsets), self.terms, documents, False)
        return encoded, rows.values[codes == UNLISTED]

    def build_tokens(
        self, documents: DocumentWords, phrases: PhraseModel, with_bigrams: bool
    ) -> pa.RecordBatch:
        """Return the rows of `tokens`."""
        encoded, unlisted_words = self.encode_words(documents)
        rows = phrases.join_phrases(encoded)
        codes = rows.values.copy()
        codes[codes == UNLISTED] = len(phrases.terms) + unlisted_words
        terms = pa.concat_arrays([phrases.terms, documents.words.distinct])
        rows = Ragged(codes, rows.offsets)
        if with_bigrams and len(codes):
            terms, rows = _add_bigrams(terms.take(codes), rows)
        rows = self._drop_stop_terms(rows, terms, documents, True)
        tokens = pa.ListArray.from_arrays(rows.offsets, terms.take(rows.values))
        return pa.record_batch(
            {"doc_id": documents.doc_ids, "bank": documents.banks, "tokens": tokens}
        )

    def _drop_stop_terms(
        self, rows: Ragged, terms: pa.StringArray, documents: DocumentWords, are_phrases: bool
    ) -> Ragged:
        for bank, stop_terms in self.stop_terms.items():
            if listed := [term for term in stop_terms if (JOINER in term) == are_phrases]:
                applies = to_bool_array(pc.equal(documents.banks, bank)) | (bank == ALL_BANKS)
                is_listed = to_bool_array(pc.is_in(terms, pa.array(listed)))[rows.values]
                rows = rows.filter_values(~(is_listed & np.repeat(applies, rows.lengths)))
        return rows


def _add_bigrams(terms: pa.StringArray, rows: Ragged) -> DictionaryEncoded:
    """Return `terms`, which are in the order of `rows`, each followed by its bigram."""
    bigrams = pc.binary_join_element_wise(terms[:-1], terms[1:], JOINER)
    indices = np.arange(len(terms))
    interleaved = np.column_stack([indices, indices + len(terms)]).ravel()
    mask = np.column_stack([np.ones(len(terms), bool), rows.has_next()]).ravel()
    rows = Ragged(interleaved, rows.offsets * 2).filter_values(mask)
    return DictionaryEncoded(pa.concat_arrays([terms, bigrams]), rows)
