"""TextBlob's polarity and subjectivity, vectorized over its word list."""

from functools import cache

import numpy as np
import pandas as pd
import pyarrow.compute as pc
from numpy.typing import NDArray

from cbtext_spark.text.chunks import DictionaryEncoded, split_words

# TextBlob splits words at quotes, and strips other punctuation only from their ends.
_SEPARATOR = r"['\"‘’“”]|^[[:punct:]]+|[[:punct:]]+$"
_NEGATORS = ("no", "not", "never")


@cache
def load_textblob_lexicon() -> pd.DataFrame:
    from textblob.en import sentiment

    rows = {word: (*senses[None], "RB" in senses) for word, senses in sentiment.items()}
    columns = ["polarity", "subjectivity", "intensity", "adverb"]
    return pd.DataFrame.from_dict(rows, "index", columns=columns).astype(float)


def measure_polarity(
    chunks: DictionaryEncoded, lexicon: pd.DataFrame
) -> dict[str, NDArray[np.float64]]:
    """Return each text's mean polarity and subjectivity over its `lexicon` words.

    An adverb scales the next word, and the two count as one; a negator multiplies a score by -0.5.
    Both skip very short words. Emoticons and "!" are ignored.
    """
    words = split_words(chunks.distinct, _SEPARATOR)
    strings = words.distinct.to_pandas()
    entry = lexicon.index.get_indexer(strings)
    size = pc.utf8_length(words.distinct).to_numpy()
    texts = chunks.rows.expand_values(words.rows)
    texts = texts.filter_values(((size > 1) | (entry >= 0))[texts.values])
    codes = texts.values
    row_indices = texts.get_row_indices()
    follows = np.roll(texts.has_next(), 1)
    after_negator = np.roll(strings.isin(_NEGATORS).to_numpy()[codes], 1) & follows

    positions = np.flatnonzero(entry[codes] >= 0)
    value, subjectivity, intensity, adverb = lexicon.to_numpy()[entry[codes[positions]]].T
    negated = after_negator[positions]
    row_indices = row_indices[positions]
    breaks = np.cumsum(((entry < 0) & (size > 2))[codes])[positions]
    modified = np.zeros(len(positions), bool)
    modified[1:] = (adverb[:-1] > 0) & (np.diff(breaks) == 0) & (np.diff(row_indices) == 0)
    scale = np.where(modified, np.roll(np.where(negated, 1 / intensity, intensity), 1), 1)
    is_inverted = np.bincount(np.cumsum(~modified) - 1, negated) > 0
    last = ~np.roll(modified, -1)

    def average_scores(scores: NDArray, factor: NDArray | float) -> NDArray[np.float64]:
        text_count = len(texts.lengths)
        total = np.bincount(
            row_indices[last], np.clip(scores * scale, -1, 1)[last] * factor, text_count
        )
        return total / np.maximum(np.bincount(row_indices[last], minlength=text_count), 1)

    return {
        "polarity": average_scores(value, np.where(is_inverted, -0.5, 1)),
        "subjectivity": average_scores(subjectivity, 1),
    }
