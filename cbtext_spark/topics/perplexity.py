"""Held-out perplexity by document completion (Wallach et al. 2009)."""

import numpy as np
from numpy.typing import NDArray

from cbtext_spark.jit import compile_lazily
from cbtext_spark.topics.lda import infer_topic_shares
from cbtext_spark.topics.matrices import CountMatrix, Matrix


class HeldOutSet:
    """Held-out documents, with each one's words split alternately into a seen and an unseen half."""

    def __init__(self, data: CountMatrix, weights: NDArray | float = 1) -> None:
        """`data` has whole counts, and `weights` has a factor for each."""
        cumulative = np.cumsum(data.counts, dtype=np.int64)
        seen = cumulative // 2 - (cumulative - data.counts.astype(np.int64)) // 2
        self.seen = _replace_counts(data, seen * weights)
        self.unseen = _replace_counts(data, (data.counts - seen) * weights)

    def compute_perplexity(self, topics: Matrix, alpha: float) -> float | None:
        """Return exp(-mean ln sum_k theta_dk phi_kw) of the unseen words, given the seen ones."""
        word_count = self.unseen.counts.sum(dtype=np.float64)
        if not word_count:
            return None
        weights = infer_topic_shares(self.seen, topics, alpha) / topics.sum(
            axis=0, dtype=np.float64
        )
        likelihood = _compute_log_likelihood(self.unseen, np.ascontiguousarray(topics), weights)
        return float(np.exp(-likelihood / word_count))


def _replace_counts(data: CountMatrix, counts: NDArray) -> CountMatrix:
    present = counts > 0
    offsets = np.concatenate([[0], np.cumsum(present)])[data.offsets]
    return CountMatrix.from_arrays(offsets, data.terms[present], counts[present])


@compile_lazily(fastmath=True)
def _compute_log_likelihood(
    data: CountMatrix, topics: Matrix, weights: NDArray[np.float64]
) -> float:
    likelihood = 0.0
    for document in range(len(weights)):
        for j in range(data.offsets[document], data.offsets[document + 1]):
            row = topics[data.terms[j]]
            probability = 0.0
            for k in range(len(row)):
                probability += row[k] * weights[document, k]
            likelihood += data.counts[j] * np.log(probability)
    return likelihood
