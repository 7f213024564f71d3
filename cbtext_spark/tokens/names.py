"""Detection of personal names, which become stop words."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cbtext_spark.text.banks import BankRegistry
from cbtext_spark.text.chunks import DictionaryEncoded, split_words, to_bool_array
from cbtext_spark.text.lemmas import load_common_words

_TITLE = r"^\(?(Mr|Mrs|Ms|Messrs|Mses|Dr|Governor|Chair|Chairman|President)\.?$"
_INITIAL = r"^(\p{Lu}\.-?)+$"
_CAPITALIZED = r"^\p{Lu}\p{Ll}"
# "Mr. Jordan" makes a name of Jordan only in a corpus that is not mostly about the country.
_MIN_TITLED_SHARE = 0.1
_NEVER_NAMES = {"covid", "brexit"}


def count_titled_chunks(chunks: DictionaryEncoded) -> NDArray[np.int64]:
    """Count, for each distinct capitalized chunk, its occurrences after a title or an initial."""
    is_title = to_bool_array(pc.match_substring_regex(chunks.distinct, f"{_TITLE}|{_INITIAL}"))
    is_title &= ~to_bool_array(
        pc.match_substring_regex(chunks.distinct, r"^(U\.S\.|U\.K\.|D\.C\.)")
    )
    codes = chunks.rows.values
    following_codes = codes[1:][is_title[codes[:-1]]]
    capitalized = to_bool_array(pc.match_substring_regex(chunks.distinct, _CAPITALIZED))
    return np.bincount(following_codes, minlength=len(chunks.distinct)) * capitalized


def list_titled_words(counts: pa.Table) -> list[str]:
    """Return each `word` that often follows a title, by its `titled` count and its `count`."""
    count = counts["count"].to_numpy()
    titled = counts["titled"].to_numpy()
    return counts["word"].filter((titled >= 2) & (titled >= _MIN_TITLED_SHARE * count)).to_pylist()


def find_names(speakers: Iterable[str], titled_words: Iterable[str]) -> list[str]:
    """Return the words of `speakers` and `titled_words`, except common words and bank names."""
    people = [re.split(r",", part)[0] for speaker in speakers for part in re.split("[|;]", speaker)]
    speaker_words = split_words(pa.array(people, pa.string())).distinct
    candidates = {*titled_words, *speaker_words.to_pylist()}
    return sorted(
        n
        for n in candidates - load_common_words() - BankRegistry().words - _NEVER_NAMES
        if len(n) > 1
    )
