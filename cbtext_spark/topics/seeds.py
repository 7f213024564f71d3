"""Seed terms of labels, and their rates in a document's own words."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from Stemmer import Stemmer

from cbtext_spark.config.settings import LabelSettings
from cbtext_spark.io.auxiliary_tables import wrap_read_errors
from cbtext_spark.text.term_files import split_terms
from cbtext_spark.text.word_lists import read_data_file
from cbtext_spark.text.words import PhraseTrie, WordSequence, parse_phrases

type Seeds = dict[str, dict[str, float]]  # the weight of each term, by label

FALLBACK_LABEL = "MISCELL"
SEED_FILES = {"topics": "label_seeds.toml", "documents": "document_seeds.toml"}


def _parse_seeds(text: str) -> Seeds:
    """Parse `LABEL = terms`, or a table `[LABEL]` of `weight = terms`."""
    return {
        label: {
            term: float(weight)
            for weight, terms in (value if isinstance(value, dict) else {"1": value}).items()
            for term in split_terms(terms)
        }
        for label, value in tomllib.loads(text).items()
    }


def load_seeds(settings: LabelSettings) -> Seeds:
    path: Path | None = settings.seeds_file
    if path is None:
        return _parse_seeds(read_data_file(SEED_FILES[settings.rule]))
    with wrap_read_errors(path):
        return _parse_seeds(path.read_text(encoding="utf-8-sig"))


@dataclass(frozen=True)
class SeedMatcher:
    """Finds seed terms in unpruned words. A user's terms match by Porter stem, as they do in topics."""

    labels: list[str]
    trie: PhraseTrie
    weights: NDArray[np.float64]  # phrase by label
    uses_stems: bool

    @classmethod
    def from_settings(cls, settings: LabelSettings) -> SeedMatcher:
        seeds = load_seeds(settings)
        uses_stems = settings.seeds_file is not None
        weights: dict[tuple[str, ...], NDArray[np.float64]] = {}
        for index, terms in enumerate(seeds.values()):
            for phrase, weight in zip(parse_phrases(terms), terms.values(), strict=True):
                phrase = tuple(Stemmer("porter").stemWords(phrase)) if uses_stems else phrase
                weights.setdefault(phrase, np.zeros(len(seeds)))[index] = weight
        matrix = np.reshape(list(weights.values()), (len(weights), len(seeds)))
        return cls(list(seeds), PhraseTrie(list(weights)), matrix, uses_stems)

    def compute_rates(self, words: WordSequence) -> NDArray[np.float64]:
        """Return, by text and label, the weight of the seed terms in 100 words."""
        spellings = None
        if self.uses_stems:
            spellings = pa.array(
                Stemmer("porter").stemWords(words.distinct.to_pylist()), pa.string()
            )
        matches = words.find_phrases(self.trie, spellings).select_longest(len(words.codes))
        lengths = words.documents.lengths
        totals = np.zeros((len(lengths), len(self.labels)))
        np.add.at(totals, words.get_document_indices(matches.position), self.weights[matches.entry])
        return 100 * totals / np.maximum(lengths, 1)[:, None]

    def select_labels(self, words: WordSequence) -> list[str]:
        """Return the label of each text with the highest rate, or MISCELL if it has no seed term."""
        rates = self.compute_rates(words)
        best = np.c_[np.zeros(len(rates)), rates].argmax(axis=1)
        return np.array([FALLBACK_LABEL, *self.labels])[best].tolist()
