"""Ragged arrays: variable-length rows stored as one array and row offsets."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


def list_slice_indices(starts: NDArray, lengths: NDArray) -> NDArray[np.int64]:
    """Return the indices of all slices `[start, start + length)`, concatenated."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())


class Ragged(NamedTuple):
    values: NDArray
    offsets: NDArray[np.int64]

    @classmethod
    def from_lengths(cls, values: NDArray, lengths: NDArray) -> Ragged:
        return cls(values, np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)]))

    @classmethod
    def from_slices(cls, values: NDArray, starts: NDArray, lengths: NDArray) -> Ragged:
        return cls.from_lengths(values[list_slice_indices(starts, lengths)], lengths)

    @classmethod
    def from_pairs(cls, rows: NDArray, values: NDArray, row_count: int) -> Ragged:
        """Return `values` grouped by their `rows`, in their original order within a row."""
        order = np.argsort(rows, kind="stable")
        return cls.from_lengths(values[order], np.bincount(rows, minlength=row_count))

    @property
    def lengths(self) -> NDArray[np.int64]:
        return np.diff(self.offsets)

    def get_row_indices(self) -> NDArray[np.int64]:
        """Return the row index of each value."""
        return np.repeat(np.arange(len(self.offsets) - 1), self.lengths)

    def sum_rows(self, weights: NDArray) -> NDArray:
        """Return each row's sum of `weights`, which has one entry for each value."""
        return np.bincount(self.get_row_indices(), weights, len(self.offsets) - 1)

    def filter_values(self, mask: NDArray[np.bool_]) -> Ragged:
        indices = np.flatnonzero(mask)
        return Ragged(self.values[indices], np.searchsorted(indices, self.offsets))

    def take(self, rows: NDArray) -> Ragged:
        starts = self.offsets[rows]
        return Ragged.from_slices(self.values, starts, self.offsets[rows + 1] - starts)

    def expand_values(self, table: Ragged) -> Ragged:
        """Replace each value with the row of `table` that it indexes."""
        expanded = table.take(self.values)
        return Ragged(expanded.values, expanded.offsets[self.offsets])

    def has_next(self) -> NDArray[np.bool_]:
        """Return, for each value, whether another follows in its row."""
        has_next = np.ones(len(self.values), bool)
        has_next[self.offsets[1:][self.lengths > 0] - 1] = False
        return has_next
