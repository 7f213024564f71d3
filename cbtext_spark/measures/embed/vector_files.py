"""Pretrained word vectors in GloVe's format, or word2vec's text or binary format."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from cbtext_spark.errors import UserError
from cbtext_spark.tokens.collocations import JOINER

_MAX_WORDS = 500_000  # such files list the most frequent words first


def read_term_vectors(path: Path, terms: list[str]) -> dict[str, NDArray]:
    """Return the vector of each of `terms` in the file `path`; a phrase may take its words' mean."""
    from gensim.models import KeyedVectors
    from gensim.utils import open as open_file

    try:
        with open_file(path, "rb") as file:
            has_header = all(map(bytes.isdigit, file.readline(100).split()))
        vectors = KeyedVectors.load_word2vec_format(
            path, binary=".bin" in path.suffixes, no_header=not has_header, limit=_MAX_WORDS
        )
    except (OSError, ValueError, EOFError, TypeError) as error:
        raise UserError(
            f"{path} is not a GloVe or word2vec file, or is binary and not named .bin: {str(error)[:200]}"
        ) from None
    # The lower-case spelling, or else the most frequent one.
    keys = {key.lower(): key for key in reversed(vectors.index_to_key) if key}
    keys |= {key: key for key in vectors.index_to_key if key in keys}
    words = {term: [term] if term in keys else term.split(JOINER) for term in terms}
    return {
        term: np.mean([vectors[keys[word]] for word in parts], axis=0)
        for term, parts in words.items()
        if all(word in keys for word in parts)
    }
