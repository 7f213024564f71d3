"""Sentence segmentation on whitespace-separated chunks."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cbtext_spark.text.chunks import FORCED_END, DictionaryEncoded, to_bool_array
from cbtext_spark.text.ragged import Ragged

_TERMINATOR = rf"(?:[.!?][\"'”’)\]]*(\[?\d{{1,2}}\]?)?|{FORCED_END})$"
_NUMBER = r"\d\.\d+$"
_ABBREVIATION = (
    r"(^|[^\p{L}.])((\p{L}\.){2,}|\p{Lu}\.|(?i:mr|mrs|ms|messrs|mses|dr|prof|st|jr|sr|vs|cf|fig|"
    r"vol|pp|gov|sen|rep|jan|feb|aug|sep|sept|oct|nov|dec|approx|al)\.|Nos?\.)$"
)


_LAST_CHARACTERS = f".!?{FORCED_END}".encode()  # a chunk that ends a sentence has one


def _mark_sentence_ends(chunks: pa.StringArray) -> NDArray[np.bool_]:
    def match_chunks(pattern: str) -> NDArray[np.bool_]:
        return to_bool_array(pc.match_substring_regex(chunks, pattern))

    return match_chunks(_TERMINATOR) & ~match_chunks(f"{_ABBREVIATION}|{_NUMBER}")


def mark_sentence_starts(chunks: DictionaryEncoded) -> NDArray[np.bool_]:
    """Return, for each chunk of the texts, whether it starts a sentence."""
    codes = chunks.rows.values
    starts = np.ones(len(codes), bool)
    starts[1:] = _mark_sentence_ends(chunks.distinct)[codes[:-1]] | ~chunks.rows.has_next()[:-1]
    return starts


class _ChunkSpans:
    """The chunks of `texts`, as byte offsets into all of them, each between two spaces."""

    def __init__(self, texts: pa.StringArray) -> None:
        padded = pc.binary_join_element_wise("", texts.cast(pa.string()), "", " ")
        lengths = pc.binary_length(padded).to_numpy()
        self.text_starts = np.cumsum(lengths, dtype=np.int64) - lengths + 1
        content = np.frombuffer(padded.buffers()[2] or b"", np.uint8)[: lengths.sum()]
        is_space = (content == ord(" ")) | (content - np.uint8(ord("\t")) <= 4)
        is_space |= content == ord(FORCED_END)
        self.content = content
        self.starts, self.ends = (np.flatnonzero(np.diff(is_space)) + 1).reshape(-1, 2).T

    def mark_sentence_starts(self) -> NDArray[np.bool_]:
        """Return what the function of that name does, from the chunks with punctuation alone."""
        positions = np.concatenate([np.flatnonzero(self.content == n) for n in _LAST_CHARACTERS])
        candidates = np.searchsorted(self.starts, positions, "right") - 1
        candidates = candidates[candidates >= 0]
        starts = self.starts[candidates]
        ends = self.ends[candidates] + (self.content[self.ends[candidates]] == ord(FORCED_END))
        values, offsets = Ragged.from_slices(self.content, starts, ends - starts)
        buffers = map(pa.py_buffer, (offsets, values))
        chunks = pa.LargeStringArray.from_buffers(len(starts), *buffers).dictionary_encode()
        is_end = _mark_sentence_ends(chunks.dictionary)[chunks.indices.to_numpy()]
        is_start = np.zeros(len(self.starts) + 1, bool)
        is_start[candidates[is_end] + 1] = True
        is_start[np.searchsorted(self.starts, self.text_starts)] = True
        return is_start[:-1]

    def count_characters(self, offsets: NDArray[np.int64]) -> NDArray[np.int64]:
        """Return the number of characters before each of the byte `offsets`."""
        return offsets - np.searchsorted(self._continuation_bytes, offsets)

    @cached_property
    def _continuation_bytes(self) -> NDArray[np.int64]:
        return np.flatnonzero(self.content.view(np.int8) < -64)


class Sentences(NamedTuple):
    document: NDArray[np.int64]
    start: NDArray[np.int64]  # in characters
    end: NDArray[np.int64]
    texts: list[str]


def locate_sentences(
    texts: pa.StringArray, is_start: NDArray[np.bool_] | None = None
) -> tuple[NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]:
    """Return each sentence's text index, start and end. `is_start`, by chunk, saves a search."""
    chunks = _ChunkSpans(texts)
    if is_start is None:
        is_start = chunks.mark_sentence_starts()
    starts = chunks.starts[is_start]
    ends = chunks.ends[np.roll(is_start, -1)]
    document = np.searchsorted(chunks.text_starts, starts, "right") - 1
    offsets = chunks.count_characters(chunks.text_starts)[document]
    return (
        document,
        chunks.count_characters(starts) - offsets,
        chunks.count_characters(ends) - offsets,
    )


def split_sentences(texts: pa.StringArray) -> Sentences:
    strings = texts.to_pylist()
    document, start, end = locate_sentences(texts)
    spans = zip(document.tolist(), start.tolist(), end.tolist(), strict=True)
    return Sentences(document, start, end, [strings[n][a:b] for n, a, b in spans])
