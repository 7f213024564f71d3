"""Sentence segmentation on whitespace-separated chunks."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cbtext_spark.text.chunks import FORCED_END, DictionaryEncoded, split_chunks, to_bool_array

_TERMINATOR = rf"(?:[.!?][\"'”’)\]]*(\[?\d{{1,2}}\]?)?|{FORCED_END})$"
_NUMBER = r"\d\.\d+$"
_ABBREVIATION = (
    r"(^|[^\p{L}.])((\p{L}\.){2,}|\p{Lu}\.|(?i:mr|mrs|ms|messrs|mses|dr|prof|st|jr|sr|vs|cf|fig|"
    r"vol|pp|gov|sen|rep|jan|feb|aug|sep|sept|oct|nov|dec|approx|al)\.|Nos?\.)$"
)


def mark_sentence_starts(chunks: DictionaryEncoded) -> NDArray[np.bool_]:
    """Return, for each chunk of the texts, whether it starts a sentence."""

    def match_chunks(pattern: str) -> NDArray[np.bool_]:
        return to_bool_array(pc.match_substring_regex(chunks.distinct, pattern))

    codes = chunks.rows.values
    ends = match_chunks(_TERMINATOR) & ~match_chunks(f"{_ABBREVIATION}|{_NUMBER}")
    starts = np.ones(len(codes), bool)
    starts[1:] = ends[codes[:-1]] | ~chunks.rows.has_next()[:-1]
    return starts


class Sentences(NamedTuple):
    document: NDArray[np.int64]
    start: NDArray[np.int64]  # in characters
    end: NDArray[np.int64]
    texts: list[str]


def locate_sentences(
    texts: pa.StringArray, chunks: DictionaryEncoded, is_start: NDArray[np.bool_]
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Return each sentence's text index, start and end. `chunks` has no empty strings."""
    content = np.frombuffer(f" {' '.join(texts.to_pylist())} ".encode(), np.uint8)
    content = content[content.view(np.int8) >= -64]  # one byte for each character
    is_space = (content == ord(" ")) | (content - np.uint8(ord("\t")) <= 4)
    is_space |= content == ord(FORCED_END)
    chunk_start, chunk_end = np.flatnonzero(np.diff(is_space)).reshape(-1, 2).T
    document = np.searchsorted(chunks.rows.offsets, np.flatnonzero(is_start), "right") - 1
    offset = np.cumsum(np.r_[0, pc.utf8_length(texts).to_numpy() + 1])[document]
    return document, chunk_start[is_start] - offset, chunk_end[np.roll(is_start, -1)] - offset


def split_sentences(texts: pa.StringArray) -> Sentences:
    chunks = split_chunks(texts)
    strings = texts.to_pylist()
    chunks = DictionaryEncoded(chunks.distinct, chunks.drop_empty_strings())
    document, start, end = locate_sentences(texts, chunks, mark_sentence_starts(chunks))
    spans = zip(document.tolist(), start.tolist(), end.tolist(), strict=True)
    return Sentences(document, start, end, [strings[n][a:b] for n, a, b in spans])
