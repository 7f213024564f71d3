"""Counting, scoring and joining of adjacent code pairs."""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cbtext_spark.jit import compile_lazily
from cbtext_spark.text.ragged import Ragged

Keys = NDArray[np.int64]
JOINER = "_"


class PhraseModel(NamedTuple):
    """Terms by code. Each joining round appends its phrases to the terms."""

    terms: pa.StringArray
    rounds: tuple[tuple[Keys, int], ...] = ()

    @classmethod
    def from_rows(cls, terms: pa.StringArray, phrases: pd.DataFrame) -> PhraseModel:
        """Return the model that joins the rows of `phrases` on the codes of `terms`."""
        model = cls(terms)
        for _, rows in phrases.groupby("round"):
            first, second = (
                pc.index_in(pa.array(rows[part], pa.string()), model.terms).to_numpy()
                for part in ("first", "second")
            )
            model = model.add_round(np.sort(pack_pair_keys(first, second)))
        return model

    def add_round(self, keys: Keys) -> PhraseModel:
        first, second = (self.terms.take(codes) for codes in unpack_pair_keys(keys))
        terms = pa.concat_arrays([self.terms, pc.binary_join_element_wise(first, second, JOINER)])
        return PhraseModel(terms, (*self.rounds, (keys, len(self.terms))))

    def join_phrases(self, documents: Ragged) -> Ragged:
        for keys, first_code in self.rounds:
            documents = join_pairs(documents, keys, first_code)
        return documents


def pack_pair_keys(first: NDArray, second: NDArray) -> Keys:
    return first.astype(np.int64) << 32 | second


def unpack_pair_keys(keys: Keys) -> tuple[Keys, Keys]:
    return keys >> 32, keys & 0xFFFFFFFF


def list_pair_keys(documents: Ragged, may_pair: NDArray[np.bool_]) -> Keys:
    """Return the key of each pair of adjacent codes that both satisfy `may_pair`."""
    codes = documents.values
    is_eligible = may_pair[documents.values]
    is_pair = documents.has_next()[:-1] & is_eligible[:-1] & is_eligible[1:]
    return pack_pair_keys(codes[:-1], codes[1:])[is_pair]


def add_counts(parts: list[tuple[Keys, Keys]]) -> tuple[Keys, Keys]:
    keys, counts = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = np.argsort(keys, kind="stable")  # merges the sorted runs
    keys = keys[order]
    counts = counts[order]
    starts = np.flatnonzero(np.diff(keys, prepend=-1))
    return keys[starts], np.add.reduceat(counts, starts) if len(keys) else counts


def compute_npmi(
    pair_counts: NDArray, first: NDArray, second: NDArray, word_count: int
) -> NDArray[np.float64]:
    """Return ln(p_ab / (p_a p_b)) / -ln(p_ab), where each p is a count over `word_count`."""
    joint = pair_counts / word_count
    return np.log(joint / ((first / word_count) * (second / word_count))) / -np.log(joint)


def join_pairs(documents: Ragged, keys: Keys, first_code: int) -> Ragged:
    """Replace each pair in the ascending `keys`, left to right, with `first_code` plus its index."""
    starts = np.searchsorted(keys >> 32, np.arange(first_code + 1))
    codes = np.array(documents.values, np.int32)
    return Ragged(*_join_pairs(codes, documents.offsets.copy(), starts, keys & 0xFFFFFFFF))


@compile_lazily()
def _join_pairs(
    codes: NDArray[np.int32], offsets: Keys, starts: Keys, seconds: Keys
) -> tuple[NDArray[np.int32], Keys]:
    read = written = 0
    for document in range(1, len(offsets)):
        while read < offsets[document]:
            code = codes[read]
            read += 1
            low = starts[code]
            high = starts[code + 1]
            if low < high and read < offsets[document]:
                index = low + np.searchsorted(seconds[low:high], codes[read])
                if index < high and seconds[index] == codes[read]:
                    code = len(starts) - 1 + index
                    read += 1
            codes[written] = code
            written += 1
        offsets[document] = written
    return codes[:written], offsets
