"""Collocations of two and three words, counted in Spark and scored by NPMI."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark import RDD

from cbtext_spark.spark.batches import shuffle_rows
from cbtext_spark.text.ragged import Ragged
from cbtext_spark.tokens import collocations
from cbtext_spark.tokens.collocations import JOINER, Keys, PhraseModel
from cbtext_spark.tokens.encoding import UNLISTED
from cbtext_spark.tokens.tables import PHRASES

MAX_WORDS = 3
_MAX_BUFFERED_KEYS = 10_000_000


def learn_phrases(
    encoded: RDD[Ragged], terms: pa.StringArray, min_count: int, threshold: float
) -> pd.DataFrame:
    """Return the rows of `phrases`, from batches of codes of `terms`."""
    phrase_model = PhraseModel(terms)
    phrase_rows = []
    may_pair = np.ones(len(terms), bool)
    for round_number in (1, 2):
        may_pair[UNLISTED] = False
        term_counts, keys, pair_counts = _count_frequent_pairs(
            encoded, phrase_model, may_pair, min_count
        )
        first, second = collocations.unpack_pair_keys(keys)
        scores = collocations.compute_npmi(
            pair_counts, term_counts[first], term_counts[second], int(term_counts.sum())
        )
        words = pc.count_substring(phrase_model.terms, JOINER).to_numpy() + 1
        is_phrase = (scores > threshold) & (words[first] + words[second] <= MAX_WORDS)
        parts = [phrase_model.terms.take(codes[is_phrase]).to_pandas() for codes in (first, second)]
        columns = [round_number, *parts, pair_counts[is_phrase], scores[is_phrase]]
        phrase_rows.append(pd.DataFrame(dict(zip(PHRASES.names, columns, strict=True))))
        phrase_model = phrase_model.add_round(keys[is_phrase])
        may_pair = np.concatenate([term_counts, pair_counts[is_phrase]]) >= min_count
    return pd.concat(phrase_rows, ignore_index=True)


def _count_frequent_pairs(
    encoded: RDD[Ragged], phrase_model: PhraseModel, may_pair: NDArray[np.bool_], min_count: int
) -> tuple[Keys, Keys, Keys]:
    """Return each code's count, and the keys and counts of pairs that reach `min_count`."""
    size = len(phrase_model.terms)

    def count_keys(parts: list[Keys]) -> pa.Table:
        keys, counts = np.unique(np.concatenate(parts), return_counts=True)
        return pa.table({"key": keys, "count": counts})

    def count_partition(batches: Iterable[Ragged]) -> Iterator[pa.Table]:
        term_counts = np.zeros(size, np.int64)
        parts = []
        for documents in map(phrase_model.join_phrases, batches):
            if sum(part.size for part in parts) > _MAX_BUFFERED_KEYS:
                yield count_keys(parts)
                parts = []
            term_counts += np.bincount(documents.values, minlength=size)
            parts.append(collocations.list_pair_keys(documents, may_pair))
        if parts:
            yield count_keys(parts)
        used_codes = np.flatnonzero(term_counts)  # a unigram is encoded as the pair (size, code)
        yield pa.table({"key": size << 32 | used_codes, "count": term_counts[used_codes]})

    def merge_counts(rows: pa.Table) -> tuple[Keys, Keys]:
        keys, counts = collocations.add_counts([(rows["key"].to_numpy(), rows["count"].to_numpy())])
        is_kept = (counts >= min_count) | (keys >> 32 == size)
        return keys[is_kept], counts[is_kept]

    partial_counts = encoded.mapPartitions(count_partition)
    totals = (
        shuffle_rows(partial_counts, lambda rows: rows["key"].to_numpy())
        .map(merge_counts)
        .collect()
    )
    keys, counts = collocations.add_counts([*totals, (np.empty(0, np.int64),) * 2])
    first, second = collocations.unpack_pair_keys(keys)
    is_unigram = first == size
    term_counts = np.zeros(size, np.int64)
    term_counts[second[is_unigram]] = counts[is_unigram]
    return term_counts, keys[~is_unigram], counts[~is_unigram]
