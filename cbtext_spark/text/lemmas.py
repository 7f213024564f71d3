"""One lemma for each English word, from LemmInflect's table, without part-of-speech tagging."""

import re
from functools import cache
from itertools import batched

import pyarrow.compute as pc
from pyarrow import csv

from cbtext_spark.text.word_lists import (
    locate_package_file,
    parse_entries,
    read_data_file,
    read_data_words,
)


@cache
def _load_lemma_table() -> dict[str, str]:
    """Return each lower-case word's first lemma for each part of speech, as "part lemma ..."."""
    path = locate_package_file("lemminflect", "resources/lemma_lu.csv.gz")
    rows = csv.read_csv(
        path,
        convert_options=csv.ConvertOptions(null_values=[]),
        read_options=csv.ReadOptions(column_names=["word", "part", "lemmas"]),
    )
    lemmas = pc.list_element(pc.split_pattern(rows["lemmas"], "/"), 0)
    is_plain = pc.and_(pc.utf8_is_lower(rows["word"]), pc.utf8_is_alpha(rows["word"]))
    entries = pc.binary_join_element_wise(rows["part"], pc.utf8_lower(lemmas), " ")
    rows = rows.append_column("entry", entries).filter(pc.and_(is_plain, pc.utf8_is_alpha(lemmas)))
    words = rows.group_by("word", use_threads=False).aggregate([("entry", "list")])
    joined = pc.binary_join(words["entry_list"], " ")
    return dict(zip(words["word"].to_pylist(), joined.to_pylist(), strict=True))


@cache
def load_common_words() -> frozenset[str]:
    """Return the ordinary English words, which exclude names and foreign words."""
    return frozenset(_load_lemma_table()) | frozenset(read_data_words("stop_words.txt"))


@cache
def _load_overrides() -> dict[str, str]:
    entries = map(str.split, parse_entries(read_data_file("lemma_overrides.txt")))
    return {form: forms[0] for forms in entries for form in forms}


def lemmatize_word(word: str) -> str:
    """Return the lemma of `word`. One outside the dictionary loses a regular plural's `s`."""
    if lemma := _load_overrides().get(word):
        return lemma
    if entries := _load_lemma_table().get(word):
        return _choose_lemma(word, dict(batched(entries.split(), 2, strict=True)))  # type: ignore[arg-type]
    is_plural = re.fullmatch(r"[a-z]{2,}(?:[bdgklmnprtw]|[^i]c|[^aeiouhsxz]e)s", word)
    return word[:-1] if is_plural and len(word) > 4 and word not in load_common_words() else word


def list_parts_of_speech(word: str) -> set[str]:
    """Return what the dictionary says that `word` can be; a word outside it is a noun."""
    parts = _load_lemma_table().get(word, "noun").split()[::2]
    return {{"adj": "adjective", "adv": "adverb"}.get(part, part) for part in parts}


def _choose_lemma(word: str, parts: dict[str, str]) -> str:
    if word.endswith("ed"):
        order = ("verb", "adj", "noun")
    elif word.endswith("ing") or word.endswith("s") and parts.get("noun") == word:
        order = ("verb", "noun", "adj")  # finance nouns are in lemma_overrides.txt
    elif word.endswith(("er", "est")) and parts.get("adj", word) != word:
        order = ("adj", "noun", "verb")
    else:
        order = ("noun", "adj", "verb")
    return next((parts[part] for part in order if part in parts), word)
