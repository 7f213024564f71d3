"""Word2Vec, Doc2Vec and LSA, each trained on a file with one document's terms on each line."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cbtext_spark import extras

WORD_FILE = "words"  # pretrained word vectors
METHODS = ("word2vec", "doc2vec", "lsa", WORD_FILE)
# Approximate throughput on one core, for the progress bar: training reports no progress.
TERMS_PER_SECOND = {"word2vec": 130_000, "doc2vec": 95_000, "lsa": 500_000, WORD_FILE: 2_000_000}
_MAX_CHUNK_TERMS = 10_000  # gensim truncates a longer text
MAX_TERMS = 100_000
# The bag-of-words variant suits long documents.
_DOC2VEC = {"dm": 0, "epochs": 10, "seed": 0}


class Embedding(NamedTuple):
    terms: list[str]
    counts: NDArray
    words: NDArray
    documents: NDArray


@dataclass(frozen=True)
class _ChunkIterator:
    path: Path
    tag: Callable[[list[str], list[int]], Any] | None = None

    def __iter__(self) -> Iterator[Any]:
        with self.path.open(encoding="utf-8") as lines:
            for line_number, terms in enumerate(map(str.split, lines)):
                for start in range(0, max(len(terms), 1), _MAX_CHUNK_TERMS):
                    chunk = terms[start : start + _MAX_CHUNK_TERMS]
                    yield self.tag(chunk, [line_number]) if self.tag else chunk


def normalize_vectors(vectors: NDArray) -> NDArray[np.float32]:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return (vectors / np.where(lengths > 0, lengths, 1)).astype(np.float32)


def train_embedding(
    method: str,
    path: Path,
    dimensions: int,
    min_count: int,
    threads: int,
    pretrained: dict[str, NDArray] | None = None,
) -> Embedding | None:
    """Train on the file `path`; return None if fewer than two terms reach `min_count`."""
    from sklearn.feature_extraction.text import CountVectorizer

    counter = CountVectorizer(analyzer=str.split, dtype=np.float32)
    if not any(_ChunkIterator(path)):
        return None
    with path.open(encoding="utf-8") as lines:
        counts = counter.fit_transform(lines)
    totals = pd.Series(np.ravel(counts.sum(axis=0, dtype=np.int64)))
    totals = totals[totals >= min_count].nlargest(MAX_TERMS)
    if pretrained is not None:
        totals = totals[
            [term in pretrained for term in counter.get_feature_names_out()[totals.index]]
        ]
    if len(totals) < 2:
        return None
    terms = counter.get_feature_names_out()[totals.index].tolist()
    counts = counts[:, totals.index]
    if method in ("lsa", WORD_FILE):
        words = (
            np.array([pretrained[t] for t in terms]) if pretrained else _fit_lsa(counts, dimensions)
        )
        return Embedding(terms, totals.to_numpy(), words, normalize_vectors(counts @ words))

    from gensim.models import Doc2Vec, Word2Vec, doc2vec

    is_doc2vec = method == "doc2vec"
    options = {"vector_size": dimensions, "min_count": 1, "workers": threads}
    model = Doc2Vec(**options, **_DOC2VEC) if is_doc2vec else Word2Vec(**options, seed=0)
    model.build_vocab_from_freq(dict(zip(terms, totals.tolist(), strict=True)))
    if is_doc2vec:
        model.dv.add_vectors(
            range(counts.shape[0]), np.zeros((counts.shape[0], dimensions), np.float32)
        )
        model.dv.vectors_lockf = np.ones(1, np.float32)
        model.dv.vectors[:] = (
            np.random.default_rng(0).uniform(-1, 1, model.dv.vectors.shape) / dimensions
        )
    chunks = _ChunkIterator(path, doc2vec.TaggedDocument if is_doc2vec else None)
    model.train(chunks, total_words=int(totals.sum()), epochs=model.epochs)
    rows = [model.wv.key_to_index[term] for term in terms]
    words = (model.syn1neg if is_doc2vec else model.wv.vectors)[rows]
    documents = (
        model.dv.vectors * (counts.getnnz(axis=1) > 0)[:, None] if is_doc2vec else counts @ words
    )
    return Embedding(terms, totals.to_numpy(), words, normalize_vectors(documents))


def _fit_lsa(counts: Any, dimensions: int) -> NDArray[np.float32]:
    """Return term vectors scaled by idf, so that a text's vector is its counts times the matrix."""
    from sklearn.feature_extraction.text import TfidfTransformer
    from sklearn.utils.extmath import randomized_svd

    weights = TfidfTransformer().fit(counts)
    axes = randomized_svd(
        weights.transform(counts), min(dimensions, *counts.shape), random_state=0
    )[2]
    return (axes * weights.idf_).T.astype(np.float32)


def infer_text_vector(method: str, terms: list[str], word_vectors: pd.DataFrame) -> NDArray:
    """Return the vector of a new text. `word_vectors` has the model's rows, indexed by term."""
    terms = [term for term in terms if term in word_vectors.index]
    if method != "doc2vec":
        return np.sum(word_vectors["vector"][terms].tolist(), axis=0)

    extras.require_extra("gensim", "doc2vec")
    from gensim.models import Doc2Vec

    model = Doc2Vec(
        vector_size=len(word_vectors["vector"].iloc[0]), min_count=1, **_DOC2VEC | {"sample": 0}
    )
    model.build_vocab_from_freq(word_vectors["count"].to_dict())
    model.syn1neg = np.array(word_vectors["vector"][model.wv.index_to_key].tolist(), np.float32)
    return model.infer_vector(terms, epochs=50)
