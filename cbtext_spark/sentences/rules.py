"""The word lists of `sentence_rules.toml`, and their matches in a batch of texts."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cbtext_spark.errors import UserError
from cbtext_spark.io.auxiliary_tables import wrap_read_errors
from cbtext_spark.text.term_files import split_terms
from cbtext_spark.text.word_lists import read_data_file
from cbtext_spark.text.words import Matches, PhraseTrie, WordSequence, parse_phrases

RULES_FILE = "sentence_rules.toml"


class WordLists:
    """Named lists of words, phrases and prefixes, compiled to be matched together."""

    def __init__(self, lists: Mapping[str, Sequence[str]]) -> None:
        self.names = list(lists)
        phrases = parse_phrases(entry for entries in lists.values() for entry in entries)
        list_indices = np.repeat(np.arange(len(lists)), list(map(len, lists.values())))
        # Of two matches with one length, the later entry wins: the one with more letters, exact.
        order = sorted(range(len(phrases)), key=lambda n: _rank_phrase("".join(phrases[n])))
        self._trie = PhraseTrie([phrases[n] for n in order])
        self._list_indices = list_indices[order]

    def find_all(self, words: WordSequence) -> Matches:
        """Return every match, with the index of its list as `entry`."""
        matches = words.find_phrases(self._trie)
        return matches._replace(entry=self._list_indices[matches.entry])

    def find_longest(self, words: WordSequence) -> ListMatches:
        matches = words.find_phrases(self._trie).select_longest(len(words.codes))
        return ListMatches(matches._replace(entry=self._list_indices[matches.entry]), self.names)


def _rank_phrase(text: str) -> tuple[bool, int]:
    return "*" not in text, len(text)


@dataclass(frozen=True)
class ListMatches:
    """Matches by position, each with the index of its list in `names` as `entry`."""

    matches: Matches
    names: list[str]

    def select_lists(self, *names: str) -> Matches:
        return self.matches.take(np.isin(self.matches.entry, list(map(self.names.index, names))))

    def map_values(self, matches: Matches, values: Mapping[str, int]) -> NDArray[np.int64]:
        """Return the value of each match's list; a list that `values` lacks has 0."""
        return np.array([values.get(name, 0) for name in self.names])[matches.entry]


def load_rules(path: Path | None) -> dict[str, WordLists]:
    """Return each section's lists. A list in the file at `path` replaces the built-in one."""
    sections = tomllib.loads(read_data_file(RULES_FILE))
    if path:
        with wrap_read_errors(path):
            changes = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        for section, lists in changes.items():
            known = sections.get(section, {})
            if not isinstance(lists, dict) or lists.keys() - known.keys():
                names = ", ".join(f"{s}.{name}" for s in sections for name in sections[s])
                raise UserError(f"{path}: '{section}' has an unknown list. The lists are: {names}.")
            known.update(lists)
    return {
        section: WordLists({name: split_terms(value) for name, value in lists.items()})
        for section, lists in sections.items()
    }
