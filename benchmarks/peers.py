"""Other LDA implementations. Each returns its seconds on one core, and a terms x topics matrix."""

from typing import Any

import numpy as np
from scipy.sparse import csr_matrix

from benchmarks.setup import time_call
from cbtext_spark.topics.cells import Cell
from cbtext_spark.topics.lda import TrainingSet
from cbtext_spark.topics.matrices import CountMatrix

Fitted = tuple[float, np.ndarray]
# MLlib's nearest to the paper's gensim settings: half the corpus in a batch, ten passes.
MLLIB_AS_THE_PAPER = {
    "subsamplingRate": 0.5,
    "maxIter": 20,
    "learningOffset": 1.0,
    "learningDecay": 0.5,
}
# Even with these 50 updates, its perplexity is a little worse than the `mllib` engine's.
MLLIB_TUNED = {"subsamplingRate": 0.08, "maxIter": 50, "learningOffset": 4.0, "learningDecay": 0.7}
TOMOTOPY_SWEEPS = 100
PRIORS = [(0.11, 0.01), (0.11, 0.11), (0.51, 0.01), (0.51, 0.11)]  # of the default grid


def fit_fanout(matrix: csr_matrix, cell: Cell) -> Fitted:
    TrainingSet.compile_kernels()
    counts = CountMatrix.from_arrays(matrix.indptr, matrix.indices, matrix.data)
    return time_call(lambda: TrainingSet(counts, matrix.shape[1]).fit(*cell))


def fit_tomotopy(matrix: csr_matrix, cell: Cell) -> Fitted:
    from tomotopy import LDAModel

    model = LDAModel(k=cell.k, alpha=cell.alpha, eta=cell.beta, seed=cell.seed + 1)
    model.optim_interval = 0
    for row in matrix:
        model.add_doc(np.repeat(row.indices, row.data.astype(int)).astype(str).tolist())
    seconds, _ = time_call(lambda: model.train(TOMOTOPY_SWEEPS, workers=1))
    topics = np.full((matrix.shape[1], cell.k), cell.beta)
    sizes = model.get_count_by_topics() + cell.beta * len(model.used_vocabs)
    seen = [model.get_topic_word_dist(topic) * sizes[topic] for topic in range(cell.k)]
    topics[np.array(list(model.used_vocabs), int)] = np.transpose(seen)
    return seconds, topics


def fit_warp_lda(matrix: csr_matrix, cell: Cell) -> Fitted:
    """Fit topica's WarpLDA, with 300 sweeps."""
    from topica import LDA

    texts = [np.repeat(row.indices, row.data.astype(int)).astype(str).tolist() for row in matrix]
    priors = {"alpha_sum": cell.k * cell.alpha, "beta": cell.beta, "optimize_interval": 0}
    model = LDA(cell.k, seed=cell.seed, sampler="warp", **priors)
    seconds, _ = time_call(
        lambda: model.fit(
            texts, iters=300, num_samples=1, sample_interval=1, keep_theta_draws=False
        )
    )
    topics = np.full((matrix.shape[1], cell.k), cell.beta)
    sizes = np.asarray(model.doc_lengths) @ np.asarray(model.doc_topic)
    topics[np.array(model.vocabulary, int)] = np.transpose(model.topic_word) * sizes
    return seconds, topics


def _fit_gensim(matrix: csr_matrix, cell: Cell, **schedule: Any) -> Fitted:
    from gensim.models import LdaModel

    corpus = [list(zip(row.indices.tolist(), row.data.tolist(), strict=True)) for row in matrix]
    words = {term: str(term) for term in range(matrix.shape[1])}
    priors = {"alpha": cell.alpha, "eta": cell.beta, "random_state": cell.seed, "eval_every": None}
    seconds, model = time_call(lambda: LdaModel(corpus, cell.k, words, **priors, **schedule))
    return seconds, model.state.get_lambda().T


def fit_gensim_paper(matrix: csr_matrix, cell: Cell) -> Fitted:
    return _fit_gensim(matrix, cell, chunksize=-(-matrix.shape[0] // 2), passes=10, iterations=300)


def fit_gensim_tuned(matrix: csr_matrix, cell: Cell) -> Fitted:
    return _fit_gensim(matrix, cell, chunksize=128, passes=4)


def fit_scikit_learn(matrix: csr_matrix, cell: Cell) -> Fitted:
    from sklearn.decomposition import LatentDirichletAllocation

    model = LatentDirichletAllocation(
        cell.k,
        doc_topic_prior=cell.alpha,
        topic_word_prior=cell.beta,
        learning_method="online",
        max_iter=4,
        random_state=cell.seed,
    )
    return time_call(lambda: model.fit(matrix))[0], model.components_.T
