"""The user's own topics, each anchored to a few keywords."""

import re
from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np
from numpy.typing import NDArray

from cbtext_spark.config.settings import Settings
from cbtext_spark.errors import UserError
from cbtext_spark.io.term_lists import read_term_lists
from cbtext_spark.text.lemmas import lemmatize_word
from cbtext_spark.text.stems import create_stemmer

type Keywords = dict[str, NDArray[np.int64]]  # the term ids of each topic's name, in topic order


def stem_terms(terms: Iterable[str], form: str = "stem") -> list[tuple[str, ...]]:
    """Return the words of each of `terms`, in the `tokens.form` `form`."""
    stem_words = partial(map, lemmatize_word) if form == "lemma" else create_stemmer(form)
    return [tuple(stem_words(re.findall(r"[^\W\d_]+", term.lower()))) for term in terms]


def load_keyword_lists(settings: Settings) -> dict[str, list[str]]:
    path = settings.topics.keywords_file
    if path is None:
        return {}
    if settings.topics.engine == "mllib":
        raise UserError(
            "topics.keywords_file needs --engine fanout: MLlib's LDA has one prior for all topics "
            "and terms, so it cannot hold a topic to its keywords."
        )
    lists = read_term_lists(path)
    if not lists:
        raise UserError(f"{path} names no topic.")
    return lists


def match_keyword(keyword: str, terms: Sequence[str], form: str) -> list[int]:
    """Return the ids of the `terms` that are `keyword`, or a phrase with it."""
    words = "_".join(re.findall(r"[^\W\d_]+", keyword.lower()))
    patterns = [f"_{words}_", f"_{'_'.join(stem_terms([keyword], form)[0])}_"]
    patterns += [f"_{words}"] * keyword.endswith("*")
    return [n for n, term in enumerate(terms) if any(p in f"_{term}_" for p in patterns)]


def match_keywords(
    lists: dict[str, list[str]], terms: Sequence[str], form: str
) -> tuple[Keywords, list[str]]:
    """Return the term ids of each list that has any in `terms`, and the keywords that have none."""
    keywords = {}
    unmatched = []
    for name, entries in lists.items():
        matches = {entry: match_keyword(entry, terms, form) for entry in entries}
        unmatched += [entry for entry, term_ids in matches.items() if not term_ids]
        if any(matches.values()):
            keywords[name] = np.unique([n for term_ids in matches.values() for n in term_ids])
    return keywords, unmatched
