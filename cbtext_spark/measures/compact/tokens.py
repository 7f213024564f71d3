"""The tokens that the built-in model reads: words, `0` for any number, and some punctuation."""

import pyarrow as pa
import pyarrow.compute as pc

from cbtext_spark.text.chunks import DictionaryEncoded, split_chunks
from cbtext_spark.text.ragged import Ragged
from cbtext_spark.text.words import Indices

_REPLACEMENTS = {
    r"n['’]t\b": " not",
    r"\d(?:[\d.,]*\d)?": " 0 ",
    r"[,;:?%]": r" \0 ",
    r"[^\p{L}\p{M}0,;:?%]+": " ",
}


def split_tokens(chunks: DictionaryEncoded, sentence_starts: Indices) -> DictionaryEncoded:
    """Return the tokens of each sentence. `sentence_starts` are indices into all of `chunks`."""
    spelled = pc.utf8_lower(chunks.distinct)
    for pattern, replacement in _REPLACEMENTS.items():
        spelled = pc.replace_substring_regex(spelled, pattern, replacement)
    tokens = split_chunks(spelled)
    by_chunk = tokens.drop_empty_strings().take(chunks.rows.values)
    offsets = by_chunk.offsets[[*sentence_starts.tolist(), -1]]
    return DictionaryEncoded(tokens.distinct, Ragged(by_chunk.values, offsets))


def tokenize_sentences(sentences: list[str] | pa.StringArray) -> DictionaryEncoded:
    """Return the tokens of each of `sentences`, which are not split further."""
    chunks = split_chunks(pa.array(sentences, pa.string()))
    return split_tokens(chunks, chunks.rows.offsets[:-1])
