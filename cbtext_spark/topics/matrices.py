"""The array layouts that the LDA kernels work on."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cbtext_spark.jit import WIDTH

Matrix = NDArray[np.float32]
LIKELIHOOD_STRIDE = 8  # the likelihood is sampled at every eighth entry, since logarithms are slow


class CountMatrix(NamedTuple):
    """A document-term matrix in compressed sparse row format."""

    offsets: NDArray[np.int64]
    terms: NDArray[np.int32]
    counts: NDArray[np.float32]

    @classmethod
    def from_arrays(cls, offsets: NDArray, terms: NDArray, counts: NDArray) -> CountMatrix:
        # Copies: read-only arrays would need a separate compilation.
        return cls(np.array(offsets, np.int64), np.array(terms, np.int32), np.array(counts, "f4"))

    @property
    def document_count(self) -> int:
        return len(self.offsets) - 1


def allocate_padded(rows: int, k: int) -> Matrix:
    """Return a zero matrix with `k` padded to whole vectors, and rows aligned to cache lines."""
    width = -(-k // WIDTH) * WIDTH
    block = np.zeros(rows * width + WIDTH, np.float32)
    start = -block.ctypes.data % (4 * WIDTH) // 4
    return block[start : start + rows * width].reshape(rows, width)
