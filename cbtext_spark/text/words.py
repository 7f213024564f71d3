"""Texts as sequences of words, and the search for phrases in them."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cbtext_spark.text.chunks import DictionaryEncoded, split_chunks, split_words, to_bool_array
from cbtext_spark.text.ragged import Ragged
from cbtext_spark.text.sentences import mark_sentence_starts

Phrase = tuple[str, ...]
Indices = NDArray[np.int64]
_CONTEXT_WORDS = 60


def parse_phrases(entries: Iterable[str]) -> list[Phrase]:
    """Split `entries` into words as texts are split. A trailing `*` marks a prefix."""
    words = split_words(pa.array(list(entries), pa.string()), r"[^\p{L}\p{M}*]")
    strings = words.distinct.take(words.rows.values).to_pylist()
    offsets = words.rows.offsets
    return [tuple(strings[a:b]) for a, b in zip(offsets[:-1], offsets[1:], strict=True)]


class Matches(NamedTuple):
    position: Indices  # of the first word
    length: Indices
    entry: Indices  # the index of the phrase

    def take(self, selection: NDArray) -> Matches:
        return Matches(*(column[selection] for column in self))

    def select_longest(self, word_count: int) -> Matches:
        """Return, by position, the matches that overlap no longer one; a later entry wins a tie."""
        ordered = self.take(np.lexsort((-self.entry, self.position)))
        is_covered = np.zeros(word_count, bool)
        is_selected = np.zeros(len(self.entry), bool)
        for length in np.unique(ordered.length)[::-1]:
            indices = np.flatnonzero(ordered.length == length)
            indices = indices[np.diff(ordered.position[indices], prepend=-1) > 0]
            spans = ordered.position[indices, None] + np.arange(length)
            is_available = ~is_covered[spans].any(axis=1)
            is_covered[spans[is_available]] = is_selected[indices[is_available]] = True
        return ordered.take(is_selected)


class PhraseTrie:
    """Phrases as a trie whose edges are words or prefixes. Node 0 is the root."""

    def __init__(self, phrases: Sequence[Phrase]) -> None:
        self.patterns: dict[str, int] = {}
        children: dict[tuple[int, int], int] = {}
        last_nodes = np.zeros(len(phrases), np.int64)
        for entry, phrase in enumerate(phrases):
            node = 0
            for word in phrase:
                edge = node, self.patterns.setdefault(word, len(self.patterns))
                node = children.setdefault(edge, len(children) + 1)
            last_nodes[entry] = node
        edges = np.array(list(children), np.int64).reshape(-1, 2)
        keys = edges[:, 0] * len(self.patterns) + edges[:, 1]
        order = np.argsort(keys)
        node_count = len(children) + 1
        self._keys = keys[order]
        self._children = order + 1
        self.has_children = np.bincount(edges[:, 0], minlength=node_count) > 0
        self.entries = Ragged.from_pairs(last_nodes, np.arange(len(phrases)), node_count)

    def follow_edges(self, nodes: Indices, patterns: Indices) -> Indices:
        """Return the child of each of `nodes` for its pattern, or 0 if it has none."""
        keys = nodes * len(self.patterns) + patterns
        indices = np.minimum(np.searchsorted(self._keys, keys), len(self._keys) - 1)
        return np.where(self._keys[indices] == keys, self._children[indices], 0)

    def match_words(self, vocabulary: Sequence[str], order: Indices) -> Ragged:
        """Return the patterns that each word matches. `vocabulary` is sorted, by `order`."""
        ranges = [
            range(bisect_left(vocabulary, p.rstrip("*")), bisect_left(vocabulary, _get_bound(p)))
            for p in self.patterns
        ]
        words = order[[index for indices in ranges for index in indices]]
        patterns = np.repeat(np.arange(len(ranges)), list(map(len, ranges)))
        return Ragged.from_pairs(words, patterns, len(vocabulary))


def _get_bound(pattern: str) -> str:
    """Return the least string above all words that `pattern` matches."""
    return f"{pattern[:-1]}\U0010ffff" if pattern.endswith("*") else f"{pattern}\0"


def _sort_strings(strings: pa.StringArray) -> tuple[list[str], Indices]:
    order = pc.sort_indices(strings)
    return strings.take(order).to_pylist(), order.to_numpy().astype(np.int64)


class WordSequence:
    """A batch of texts as one sequence of lower-case words, unstemmed and unpruned."""

    def __init__(self, texts: pa.StringArray, chunks: DictionaryEncoded | None = None) -> None:
        """`chunks` are those of `texts`, if they are already split."""
        chunks = chunks or split_chunks(texts)
        self.chunks = DictionaryEncoded(chunks.distinct, chunks.drop_empty_strings())
        expanded = pc.replace_substring_regex(self.chunks.distinct, r"(?i)n['’]t\b", " not")
        words = split_words(expanded)
        by_chunk = words.rows.take(self.chunks.rows.values)
        self.distinct = words.distinct
        self.codes = by_chunk.values
        self.documents = Ragged(self.codes, by_chunk.offsets[self.chunks.rows.offsets])
        self.chunk = by_chunk.get_row_indices()
        self.is_sentence_start = mark_sentence_starts(self.chunks)  # by chunk
        self.sentence_of_chunk = np.cumsum(self.is_sentence_start) - 1
        self.sentence = self.sentence_of_chunk[self.chunk]

    def mark_words(self, words: Iterable[str]) -> NDArray[np.bool_]:
        is_listed = pc.is_in(self.distinct, pa.array(list(words), pa.string()))
        return to_bool_array(is_listed)[self.codes]

    def get_document_indices(self, positions: NDArray) -> Indices:
        return np.searchsorted(self.documents.offsets, positions, side="right") - 1

    def decode_phrases(self, positions: Indices, lengths: Indices) -> pa.StringArray:
        """Return the `lengths` words at each of `positions`, joined by spaces."""
        codes = Ragged.from_slices(self.codes, positions, lengths)
        words = pa.ListArray.from_arrays(codes.offsets, self.distinct.take(codes.values))
        return pc.binary_join(words, " ")

    def get_sentence_text(self, position: int) -> str:
        """Return the sentence at `position`; a very long one is cut to the surrounding words."""
        sentence = self.sentence[position]
        chunk = self.chunk[position]
        start, end = np.searchsorted(self.sentence_of_chunk, [sentence, sentence + 1])
        if end - start > 2 * _CONTEXT_WORDS:
            start = max(start, chunk - _CONTEXT_WORDS)
            end = min(end, chunk + _CONTEXT_WORDS)
        return " ".join(self.chunks.distinct.take(self.chunks.rows.values[start:end]).to_pylist())

    @cached_property
    def _sorted_words(self) -> tuple[list[str], Indices]:
        return _sort_strings(self.distinct)

    def find_phrases(self, trie: PhraseTrie, spellings: pa.StringArray | None = None) -> Matches:
        """Return every match of the phrases in `trie` within a sentence, overlapping ones too.

        `spellings`, such as stems, are matched in place of `distinct`.
        """
        vocabulary = self._sorted_words if spellings is None else _sort_strings(spellings)
        patterns = trie.match_words(*vocabulary)
        is_first = trie.follow_edges(np.zeros_like(patterns.values), patterns.values) > 0
        starts = np.flatnonzero((patterns.sum_rows(is_first) > 0)[self.codes])
        nodes = np.zeros_like(starts)
        length = 0
        matches = [np.empty((3, 0), np.int64)]
        while len(starts):
            candidates = patterns.take(self.codes[starts + length])
            rows = candidates.get_row_indices()
            length = length + 1
            nodes = trie.follow_edges(nodes[rows], candidates.values)
            starts = starts[rows[nodes > 0]]
            nodes = nodes[nodes > 0]
            entries = trie.entries.take(nodes)
            positions = starts[entries.get_row_indices()]
            matches.append(np.stack([positions, np.full_like(positions, length), entries.values]))
            can_extend = trie.has_children[nodes] & (starts + length < len(self.codes))
            starts = starts[can_extend]
            nodes = nodes[can_extend]
            is_in_sentence = self.sentence[starts] == self.sentence[starts + length]
            starts = starts[is_in_sentence]
            nodes = nodes[is_in_sentence]
        return Matches(*np.hstack(matches))
