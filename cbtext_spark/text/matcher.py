"""Matching of lexicon words and phrases in texts, with negation and masks."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbtext_spark.text.ragged import list_slice_indices
from cbtext_spark.text.words import Phrase, PhraseTrie, WordSequence

NEGATORS = ("no", "not", "none", "neither", "nor", "never", "nobody", "without", "cannot")


class Hits(NamedTuple):
    position: NDArray[np.int64]  # of the first word
    length: NDArray[np.int64]
    weight: NDArray[np.float64]  # the entry's weight
    negated: NDArray[np.bool_]
    masked: NDArray[np.bool_]

    @property
    def effective_weight(self) -> NDArray[np.float64]:
        return np.where(self.masked, 0, np.where(self.negated, -self.weight, self.weight))


@dataclass(frozen=True)
class Lexicon:
    name: str
    weights: Mapping[Phrase, float]
    masks: list[Phrase] = field(default_factory=list)
    negation_window: int = 0

    def find_hits(self, words: WordSequence) -> Hits:
        """Return the hits by position; a longer entry takes precedence, then one without a prefix."""
        trie, weights, mask_trie = self._compiled
        position, length, entry = words.find_phrases(trie).select_longest(len(words.codes))
        weight = weights[entry]
        masked = np.zeros(len(words.codes), bool)
        masks = words.find_phrases(mask_trie)
        masked[list_slice_indices(masks.position, masks.length)] = True
        negated = np.zeros(len(position), bool)
        if self.negation_window:
            negator = words.mark_words(NEGATORS) & ~masked
            for distance in range(1, self.negation_window + 1):
                before = np.maximum(position - distance, 0)
                same_sentence = words.sentence[before] == words.sentence[position]
                negated |= (position >= distance) & negator[before] & same_sentence
        return Hits(
            position, length, weight, negated, masked[position] & masked[position + length - 1]
        )

    @cached_property
    def is_two_sided(self) -> bool:
        return min(self.weights.values()) < 0 < max(self.weights.values())

    def compute_denominators(
        self, words: WordSequence, hits: Hits, word_counts: NDArray
    ) -> NDArray:
        """Return each text's score denominator: the sum of absolute hit weights, or, for a
        one-sided lexicon, its word count divided by 100.
        """
        if not self.is_two_sided:
            return word_counts / 100
        return np.bincount(
            words.get_document_indices(hits.position),
            abs(hits.effective_weight),
            len(words.documents.lengths),
        )

    @cached_property
    def _compiled(self) -> tuple[PhraseTrie, NDArray[np.float64], PhraseTrie]:
        phrases = sorted(self.weights, key=lambda phrase: "*" not in "".join(phrase))
        weights = np.array([self.weights[phrase] for phrase in phrases], float)
        return PhraseTrie(phrases), weights, PhraseTrie(self.masks)
