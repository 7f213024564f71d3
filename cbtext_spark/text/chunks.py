"""Dictionary encoding of texts by whitespace-separated chunk.

Millions of words contain only thousands of distinct chunks, so a context-free rule runs once for
each distinct chunk, and its result is mapped back.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cbtext_spark.text.ragged import Ragged

# In place of the space after a word, it ends the sentence there. No clean text has this character.
FORCED_END = "\x03"
NOT_A_LETTER = r"[^\p{L}\p{M}]"


class DictionaryEncoded(NamedTuple):
    distinct: pa.StringArray
    rows: Ragged  # indices into `distinct`

    @classmethod
    def from_lists(cls, lists: pa.ListArray) -> DictionaryEncoded:
        encoded = lists.flatten().dictionary_encode()
        offsets = lists.offsets.to_numpy().astype(np.int64)
        return cls(encoded.dictionary, Ragged(encoded.indices.to_numpy(), offsets - offsets[0]))

    def drop_empty_strings(self) -> Ragged:
        """Return the rows without the empty strings that splitting leaves at a text's ends."""
        return self.rows.filter_values(
            (pc.binary_length(self.distinct).to_numpy() > 0)[self.rows.values]
        )


def split_chunks(texts: pa.StringArray) -> DictionaryEncoded:
    if (np.frombuffer(texts.buffers()[2] or b"", np.uint8) == ord(FORCED_END)).any():
        texts = pc.replace_substring(texts, FORCED_END, f"{FORCED_END} ")
    return DictionaryEncoded.from_lists(pc.ascii_split_whitespace(texts))


def split_words(chunks: pa.StringArray, separator: str = NOT_A_LETTER) -> DictionaryEncoded:
    """Split each of `chunks` at `separator` into lower-case words."""
    words = split_chunks(
        pc.replace_substring_regex(pc.utf8_lower(chunks), f"(?:{separator})+", " ")
    )
    return DictionaryEncoded(words.distinct, words.drop_empty_strings())


def to_bool_array(mask: pa.BooleanArray) -> NDArray[np.bool_]:
    return mask.to_numpy(zero_copy_only=False)


class StringIndex:
    """Maps strings to their indices by 64-bit hash; it is compact to broadcast and needs no build."""

    def __init__(self, strings: pa.StringArray) -> None:
        hashes = hash_strings(strings)
        self._indices = np.argsort(hashes).astype(np.int32)
        self._hashes = hashes[self._indices]

    def get_indices(self, strings: pa.StringArray) -> NDArray[np.int32]:
        """Return the index of each of `strings`, or -1 if it is absent."""
        if not len(self._hashes):
            return np.full(len(strings), -1, np.int32)
        hashes = hash_strings(strings)
        positions = np.minimum(np.searchsorted(self._hashes, hashes), len(self._hashes) - 1)
        return np.where(self._hashes[positions] == hashes, self._indices[positions], np.int32(-1))


def hash_strings(strings: pa.StringArray) -> NDArray[np.uint64]:
    as_bytes = strings.cast(pa.binary()).to_numpy(zero_copy_only=False)
    return pd.util.hash_array(as_bytes, categorize=False)
