"""Weights that take each bank's house style out of a pooled model's counts."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from cbtext_spark.dtm.tables import DTM
from cbtext_spark.runner.context import DocumentBatch
from cbtext_spark.spark.arrow import flatten_lists
from cbtext_spark.text.banks import get_bank_system
from cbtext_spark.text.chunks import StringIndex, to_bool_array
from cbtext_spark.topics.matrices import CountMatrix, Matrix

MAX_RATE_RATIO = 1.5  # of a bank's rate of a term to the other banks'
# With this many documents on the smaller side of the comparison, half of the correction applies.
# A bank's few documents differ from the others by their subjects, and not only by its style.
_HALF_STRENGTH_DOCUMENTS = 10


def group_banks(banks: Iterable[str]) -> dict[str, str]:
    """Return each bank's system, or else the bank itself; within one system, always the bank."""
    groups = {bank: get_bank_system(bank) or bank for bank in banks}
    return groups if len(set(groups.values())) > 1 else {bank: bank for bank in groups}


def compute_weights(counts: NDArray[np.float64], document_counts: NDArray) -> Matrix:
    """Return weights of at most 1 for `counts`, a matrix of groups by terms."""
    other_counts = counts.sum(axis=0) - counts
    rates = counts / counts.sum(axis=1, keepdims=True).clip(1)
    other_rates = (other_counts + 0.5) / other_counts.sum(axis=1, keepdims=True).clip(1)
    limits = MAX_RATE_RATIO * other_rates
    evidence = np.minimum(document_counts, document_counts.sum() - document_counts)
    strengths = evidence / (evidence + _HALF_STRENGTH_DOCUMENTS)
    return ((limits / np.maximum(rates, limits)) ** strengths[:, None]).astype(np.float32)


@dataclass(frozen=True)
class TermWeights:
    """The weight of each term in each of `groups`, for documents whose `banks` are known."""

    groups: list[str]
    matrix: Matrix  # groups x terms
    banks: pd.Series  # by doc_id

    @classmethod
    def fit(cls, batch: DocumentBatch, banks: pd.Series, term_count: int) -> TermWeights:
        """Learn the weights from the training rows of `dtm` in `batch`."""
        groups = sorted(set(group_banks(banks.unique()).values()))
        unit = cls(groups, np.ones((len(groups), term_count), np.float32), banks)

        def count_terms(rows: pa.RecordBatch) -> tuple[NDArray, NDArray]:
            rows = rows.filter(~to_bool_array(rows["held_out"]))
            indices = unit.get_group_indices(rows["doc_id"])
            terms, offsets = flatten_lists(rows["term_ids"])
            cells = np.repeat(indices, np.diff(offsets)) * term_count + terms
            sums = np.bincount(cells, flatten_lists(rows["counts"])[0], unit.matrix.size)
            return sums, np.bincount(indices, minlength=len(groups))

        counts = np.zeros(unit.matrix.size)
        document_counts = np.zeros(len(groups))
        columns = ["doc_id", "held_out", "term_ids", "counts"]
        for sums, sizes in batch.warehouse.map_batches(DTM, columns, batch.doc_ids, count_terms):
            counts += sums
            document_counts += sizes
        return cls(groups, compute_weights(counts.reshape(-1, term_count), document_counts), banks)

    @classmethod
    def from_rows(cls, rows: pd.DataFrame, terms: list[str], banks: pd.Series) -> TermWeights:
        """Build the weights from `rows` of `term_weights`."""
        indices, groups = pd.factorize(rows["bank"])
        matrix = np.ones((len(groups), len(terms)), np.float32)
        matrix[indices, pd.Index(terms).get_indexer(rows["term"])] = rows["weight"]
        return cls(list(groups), matrix, banks)

    def to_rows(self, terms: list[str]) -> pd.DataFrame:
        group_indices, term_ids = np.nonzero(self.matrix < 1)
        columns = {
            "bank": pd.array(self.groups).take(group_indices),
            "term": pd.array(terms).take(term_ids),
            "weight": self.matrix[group_indices, term_ids],
        }
        return pd.DataFrame(columns)

    @cached_property
    def _lookup(self) -> tuple[StringIndex, NDArray[np.int64]]:
        positions = {group: index for index, group in enumerate(self.groups)}
        codes, banks = pd.factorize(self.banks)
        indices = [positions.get(b, positions.get(get_bank_system(b) or "", -1)) for b in banks]
        doc_ids = pa.array(self.banks.index.tolist(), pa.string())
        return StringIndex(doc_ids), np.array(indices, np.int64)[codes]

    def get_group_indices(self, doc_ids: pa.StringArray) -> NDArray[np.int64]:
        """Return each document's index in `groups`, or -1 if its bank is new since the fit."""
        index, group_indices = self._lookup
        return group_indices[index.get_indices(doc_ids)]

    def weigh_counts(self, doc_ids: pa.StringArray, data: CountMatrix) -> CountMatrix:
        """Return `data`, whose rows are those of `doc_ids`, with its counts weighted."""
        indices = np.repeat(self.get_group_indices(doc_ids).astype(np.int32), np.diff(data.offsets))
        weights = np.where(indices < 0, np.float32(1), self.matrix[indices, data.terms])
        return data._replace(counts=data.counts * weights)
