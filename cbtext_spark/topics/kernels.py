"""The compiled loops of `lda`, which imports this module on first use."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from cbtext_spark.jit import WIDTH, compile_cached
from cbtext_spark.simd import (
    broadcast_scalar,
    load_vector,
    multiply_add,
    store_vector,
    sum_vector,
)
from cbtext_spark.topics.matrices import LIKELIHOOD_STRIDE, CountMatrix, Matrix

_ZERO = np.float32(0)
_ONE = np.float32(1)
_kernel = partial(compile_cached, error_model="numpy", fastmath=True, nogil=True)


@_kernel
def _update_document_topics(
    topics: Matrix,
    scale: Matrix,
    terms: NDArray[np.int32],
    counts: Matrix,
    alpha: np.float32,
    rounds: int,
    document_topics: Matrix,
    weights: Matrix,
    ratios: Matrix,
) -> None:
    """Iterate one document's topic counts, `document_topics`, in place.

    Afterwards the expected count of entry j in topic k is ratios[j] * weights[k] * topics[term j,
    k].
    """
    width = topics.shape[1]
    n = len(terms)
    for _ in range(rounds):
        for k in range(width):
            weights[k] = (document_topics[k] + alpha) * scale[k]
        for j in range(n):
            row = terms[j] * width
            mixture = broadcast_scalar(_ZERO)
            for block in range(0, width, WIDTH):
                mixture = multiply_add(
                    load_vector(topics, row + block), load_vector(weights, block), mixture
                )
            ratios[j] = sum_vector(mixture)
        for j in range(n):
            ratios[j] = counts[j] / ratios[j]
        for block in range(0, width, WIDTH):  # with two independent accumulators
            even = broadcast_scalar(_ZERO)
            odd = broadcast_scalar(_ZERO)
            for pair in range(n // 2):
                a = np.uintp(2 * pair)
                b = np.uintp(2 * pair + 1)
                even = multiply_add(
                    load_vector(topics, terms[a] * width + block), broadcast_scalar(ratios[a]), even
                )
                odd = multiply_add(
                    load_vector(topics, terms[b] * width + block), broadcast_scalar(ratios[b]), odd
                )
            if n % 2:
                last = load_vector(topics, terms[n - 1] * width + block)
                even = multiply_add(last, broadcast_scalar(ratios[n - 1]), even)
            sums = multiply_add(even, broadcast_scalar(_ONE), odd)
            store_vector(
                document_topics,
                block,
                multiply_add(sums, load_vector(weights, block), broadcast_scalar(_ZERO)),
            )


@_kernel
def accumulate_expected_counts(
    data: CountMatrix,
    batch: NDArray[np.int64],
    topics: Matrix,
    scale: Matrix,
    alpha: np.float32,
    rounds: int,
    document_topics: Matrix,
    expected: Matrix,
) -> float:
    """Add the expected counts of `batch`, divided by `topics`, to `expected`.

    Return the log-likelihood of the sampled entries, up to a constant.
    """
    width = topics.shape[1]
    weights = np.empty(width, np.float32)
    ratios = np.empty(len(topics), np.float32)
    likelihood = 0.0
    for document in batch:
        span = slice(data.offsets[document], data.offsets[document + 1])
        terms = data.terms[span]
        counts = data.counts[span]
        _update_document_topics(
            topics, scale, terms, counts, alpha, rounds, document_topics[document], weights, ratios
        )
        for j in range(len(terms)):
            row = terms[j] * width
            ratio = broadcast_scalar(ratios[j])
            for block in range(0, width, WIDTH):
                accumulated = load_vector(expected, row + block)
                store_vector(
                    expected,
                    row + block,
                    multiply_add(ratio, load_vector(weights, block), accumulated),
                )
        for j in range(0, len(terms), LIKELIHOOD_STRIDE):
            likelihood += counts[j] * np.log(counts[j] / ratios[j])
    return likelihood


@_kernel
def update_topic_terms(
    topics: Matrix, expected: Matrix, step: float, gain: float, beta: float, totals: Matrix
) -> None:
    """Set topics = (1 - step) topics + step (beta + gain x batch counts), and zero `expected`."""
    retained = broadcast_scalar(np.float32(1 - step))
    added = broadcast_scalar(np.float32(step * gain))
    prior = broadcast_scalar(np.float32(step * beta))
    width = topics.shape[1]
    totals[:] = 0
    for row in range(0, topics.size, width):
        for block in range(0, width, WIDTH):
            factor = multiply_add(load_vector(expected, row + block), added, retained)
            updated = multiply_add(load_vector(topics, row + block), factor, prior)
            store_vector(topics, row + block, updated)
            store_vector(expected, row + block, broadcast_scalar(_ZERO))
            store_vector(
                totals,
                block,
                multiply_add(updated, broadcast_scalar(_ONE), load_vector(totals, block)),
            )


@_kernel
def infer_document_topics(
    data: CountMatrix,
    topics: Matrix,
    scale: Matrix,
    alpha: np.float32,
    rounds: int,
    document_topics: Matrix,
) -> None:
    weights = np.empty(topics.shape[1], np.float32)
    ratios = np.empty(len(topics), np.float32)
    for document in range(len(document_topics)):
        span = slice(data.offsets[document], data.offsets[document + 1])
        terms = data.terms[span]
        counts = data.counts[span]
        _update_document_topics(
            topics, scale, terms, counts, alpha, rounds, document_topics[document], weights, ratios
        )
