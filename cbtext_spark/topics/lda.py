"""LDA by stochastic collapsed updates, after Foulds et al.'s SCVB0 (2013).

A word's responsibility for a topic is (n_dk + alpha) (n_wk + beta) / (n_k + V beta), from running
expected counts. Matrices are terms x topics, in float32, with the topics padded to whole vectors.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from cbtext_spark.text.ragged import list_slice_indices
from cbtext_spark.topics.matrices import LIKELIHOOD_STRIDE, CountMatrix, Matrix, allocate_padded

TOLERANCE = 2e-3  # nats a word between passes: 0.2% of the training perplexity
MAX_PASSES = 200
FIRST_ROUNDS = 4
LATER_ROUNDS = 2  # a document starts from its shares of the pass before
INFERENCE_ROUNDS = 40
_DECAY = 0.7
_BLOCK_ENTRIES = 10_000_000
_SEED_DOCUMENT_SHARE = 0.05
_KEYWORD_SHARE = 0.25  # of an anchored topic
_MIN_ANCHORED_WORDS = 10  # times the prior's mass, which would otherwise flatten a small topic


class TrainingSet:
    """A matrix of non-empty documents, with the statistics that all fits on it share.

    `keywords` has the term ids to which each of the first topics is anchored.
    """

    def __init__(
        self, data: CountMatrix, term_count: int, keywords: Sequence[NDArray[np.int64]] = ()
    ) -> None:
        self.data = data
        self.lengths = np.add.reduceat(data.counts, data.offsets[:-1]).astype(np.float64)
        self.term_totals = np.zeros(term_count, np.float32)
        for start in range(0, len(data.terms), _BLOCK_ENTRIES):  # bincount copies its arguments
            block = slice(start, start + _BLOCK_ENTRIES)
            self.term_totals += np.bincount(data.terms[block], data.counts[block], term_count)
        sample_sizes = -(-np.diff(data.offsets) // LIKELIHOOD_STRIDE)
        steps = list_slice_indices(np.zeros_like(sample_sizes), sample_sizes)
        sampled = np.repeat(data.offsets[:-1], sample_sizes) + LIKELIHOOD_STRIDE * steps
        self.sampled_word_count = float(data.counts[sampled].sum(dtype=np.float64))
        # A topic update touches every term, so a batch has about ten entries per term.
        self.batches = min(max(len(data.terms) // (10 * term_count), 4), data.document_count)
        self.anchors = list(map(self._estimate_anchor, keywords))

    def initialize_topics(self, k: int, beta: float, rng: np.random.Generator) -> Matrix:
        """Return noisy corpus frequencies, each biased toward one document to break the symmetry."""
        noise = rng.random((len(self.term_totals), k), np.float32) + np.float32(0.5)
        topics = noise * (self.term_totals[:, None] * ((1 - _SEED_DOCUMENT_SHARE) / k)) + beta
        seed_weight = _SEED_DOCUMENT_SHARE * self.lengths.sum() / k
        documents = np.resize(rng.permutation(self.data.document_count), k)
        for topic, document in enumerate(documents):
            span = slice(*self.data.offsets[document : document + 2])
            shares = self.data.counts[span] / self.lengths[document]
            topics[self.data.terms[span], topic] += seed_weight * shares
        return topics.astype(np.float32)

    def _estimate_anchor(self, term_ids: NDArray[np.int64]) -> Matrix:
        """Return a distribution of the terms that go with the keywords `term_ids`.

        It is the excess, over the corpus, of the documents weighted by their squared share of keywords.
        """
        data = self.data
        hits = np.add.reduceat(data.counts * np.isin(data.terms, term_ids), data.offsets[:-1])
        weights = np.repeat((hits / self.lengths) ** 2, np.diff(data.offsets))
        counts = np.bincount(data.terms, data.counts * weights, len(self.term_totals))
        overall = self.term_totals / self.term_totals.sum()
        excess = (counts / max(counts.sum(), 1e-300) - overall).clip(0)
        is_keyword = np.isin(np.arange(len(excess)), term_ids)
        parts = [excess * ~is_keyword, (excess + overall + 1e-12) * is_keyword]
        shares = [1 - _KEYWORD_SHARE, _KEYWORD_SHARE]
        anchor = sum(
            s * part / max(part.sum(), 1e-300) for s, part in zip(shares, parts, strict=True)
        )
        return np.asarray(anchor, np.float32)

    def _reset_anchored_topics(self, topics: Matrix, totals: Matrix, beta: float) -> None:
        """Give the first topics their anchors' terms again, so that only their size is learned."""
        for topic, anchor in enumerate(self.anchors):
            word_count = max(
                totals[topic] - beta * len(anchor), _MIN_ANCHORED_WORDS * len(anchor) * beta
            )
            topics[:, topic] = word_count * anchor + beta
            totals[topic] = topics[:, topic].sum()

    @staticmethod
    @cache
    def compile_kernels() -> None:
        """Load or compile the kernels, so that a timed fit excludes compilation."""
        TrainingSet(CountMatrix.from_arrays(np.arange(2), np.zeros(1), np.ones(1)), 1).fit(
            2, 1, 1, 0, passes=1
        )

    def compute_step_size(self, batches_done: int) -> float:
        return (1 + batches_done / min(self.batches, 16)) ** -_DECAY

    def fit(self, k: int, alpha: float, beta: float, seed: int, passes: int = MAX_PASSES) -> Matrix:
        """Fit `k` topics, and return their pseudo-counts (n_wk + beta) as a terms x k matrix."""
        from cbtext_spark.topics import kernels

        rng = np.random.default_rng(seed)
        topics = allocate_padded(len(self.term_totals), k)
        expected = allocate_padded(len(self.term_totals), k)
        topics[:, :k] = self.initialize_topics(k, beta, rng)
        document_topics = allocate_padded(self.data.document_count, k)
        document_topics[:, :k] = self.lengths[:, None] / k
        totals = topics.sum(axis=0)
        word_count = self.lengths.sum()
        scale = np.zeros_like(totals)  # stays zero for the padding, which therefore gets no counts
        batches_done = 0
        previous_likelihood = -np.inf
        for pass_index in range(passes):
            likelihood = 0.0
            rounds = LATER_ROUNDS if pass_index else FIRST_ROUNDS
            for batch in np.array_split(rng.permutation(self.data.document_count), self.batches):
                self._reset_anchored_topics(topics, totals, beta)
                scale[:k] = 1 / totals[:k]
                likelihood += kernels.accumulate_expected_counts(
                    self.data,
                    batch,
                    topics,
                    scale,
                    np.float32(alpha),
                    rounds,
                    document_topics,
                    expected,
                )
                batches_done += 1
                gain = word_count / self.lengths[batch].sum()
                kernels.update_topic_terms(
                    topics,
                    expected,
                    self.compute_step_size(batches_done),
                    gain,
                    float(beta),
                    totals,
                )
            if abs(likelihood - previous_likelihood) < TOLERANCE * self.sampled_word_count:
                break
            previous_likelihood = likelihood
        self._reset_anchored_topics(topics, totals, beta)
        return topics[:, :k]

    def sort_topics(self, topics: Matrix) -> Matrix:
        """Return `topics` with the anchored ones first, and the others by descending size."""
        sizes = topics.sum(axis=0, dtype=np.float64)
        sizes[: len(self.anchors)] = np.inf
        return topics[:, np.argsort(-sizes, kind="stable")]


def infer_topic_shares(data: CountMatrix, topics: Matrix, alpha: float) -> NDArray[np.float64]:
    """Return the documents x topics shares under fixed `topics`, from either engine."""
    from cbtext_spark.topics import kernels

    k = topics.shape[1]
    padded_topics = allocate_padded(len(topics), k)
    document_topics = allocate_padded(data.document_count, k)
    scale = allocate_padded(1, k)[0]
    padded_topics[:, :k] = topics
    document_topics[:, :k] = 1
    scale[:k] = 1 / topics.sum(axis=0, dtype=np.float64)
    kernels.infer_document_topics(
        data, padded_topics, scale, np.float32(alpha), INFERENCE_ROUNDS, document_topics
    )
    smoothed = document_topics[:, :k].astype(np.float64) + alpha
    return smoothed / smoothed.sum(axis=1, keepdims=True)
