"""Grid cells, their fit results, and the DTM rows that fits use."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cbtext_spark.dtm.matrix import hash_documents
from cbtext_spark.dtm.tables import DTM
from cbtext_spark.runner.context import DocumentBatch
from cbtext_spark.spark.arrow import flatten_lists
from cbtext_spark.spark.batches import Batches
from cbtext_spark.topics.coherence import TOP_WORDS
from cbtext_spark.topics.matrices import CountMatrix, Matrix
from cbtext_spark.topics.perplexity import HeldOutSet

MAX_HELD_OUT = 5_000  # documents; more add cost for negligible precision
_COLUMNS = ("scope", "doc_id", "held_out", "term_ids", "counts")

type Selector = Callable[[pa.RecordBatch], pa.RecordBatch]


class MatrixSize(NamedTuple):
    terms: int
    training: int  # documents
    entries: int  # of those documents


class Cell(NamedTuple):
    k: int
    alpha: float
    beta: float
    seed: int


class FitResult(NamedTuple):
    """The part of a fitted model that the grid search keeps."""

    cell: Cell
    top_terms: NDArray[np.int32]  # topics x 20
    perplexity: float | None
    seconds: float


def sort_topics_by_size(topics: Matrix) -> Matrix:
    return topics[:, np.argsort(-topics.sum(axis=0, dtype=np.float64), kind="stable")]


def select_top_terms(topics: Matrix) -> NDArray[np.int32]:
    """Return each topic's term ids by descending weight; ties go to the lower id."""
    by_topic = np.ascontiguousarray(topics.T)
    count = min(TOP_WORDS, len(topics))
    thresholds = np.partition(by_topic, -count, axis=1)[:, -count]
    top_ids = []
    for weights, threshold in zip(by_topic, thresholds, strict=True):
        candidates = np.flatnonzero(weights >= threshold)
        top_ids.append(candidates[np.argsort(-weights[candidates], kind="stable")[:count]])
    return np.array(top_ids, np.int32)


def summarize_fit(cell: Cell, topics: Matrix, held_out: HeldOutSet, seconds: float) -> FitResult:
    return FitResult(
        cell, select_top_terms(topics), held_out.compute_perplexity(topics, cell.alpha), seconds
    )


def to_count_matrix(rows: pa.RecordBatch | dict[str, pa.Array]) -> CountMatrix:
    terms, offsets = flatten_lists(rows["term_ids"])
    return CountMatrix.from_arrays(offsets, terms, flatten_lists(rows["counts"])[0])


def drop_empty_rows(dtm: pa.RecordBatch) -> pa.RecordBatch:
    return dtm.filter(pc.greater(pc.list_value_length(dtm["term_ids"]), 0))


@dataclass(frozen=True)
class ScopeMatrix:
    """The nonempty rows of `dtm` for one scope."""

    batch: DocumentBatch
    scope: str

    def scan_training_rows(self) -> Batches:
        return self.batch.scan_table(DTM, *_COLUMNS).map(_bind_selector(self.scope, [False]))

    def collect_training_counts(self, share: float = 1) -> CountMatrix:
        """Return the training rows, or a `share` of them that depends only on their ids."""
        return self._collect_rows(_bind_selector(self.scope, [False], share))[1]

    def collect_held_out_set(self) -> HeldOutSet:
        return HeldOutSet(self._collect_rows(_bind_selector(self.scope, [True]), MAX_HELD_OUT)[1])

    def collect_rows(self) -> tuple[pd.Series, CountMatrix]:
        """Return the ids and counts of all documents."""
        return self._collect_rows(_bind_selector(self.scope, [False, True]))

    def _collect_rows(
        self, select_rows: Selector, limit: int | None = None
    ) -> tuple[pd.Series, CountMatrix]:
        parts = self.batch.warehouse.map_batches(DTM, _COLUMNS, self.batch.doc_ids, select_rows)
        return sort_rows(pa.Table.from_batches(parts, DTM.select_schema(_COLUMNS)), limit)


def sort_rows(rows: pa.Table, limit: int | None = None) -> tuple[pd.Series, CountMatrix]:
    """Return ids and counts in doc_id order, so that no result depends on the input's order."""
    order = pc.sort_indices(rows["doc_id"])[:limit]
    arrays = {name: rows[name].combine_chunks().take(order) for name in ("term_ids", "counts")}
    return rows["doc_id"].take(order).to_pandas(), to_count_matrix(arrays)


def _bind_selector(scope: str, held_out_values: list[bool], share: float = 1) -> Selector:
    def select_rows(rows: pa.RecordBatch) -> pa.RecordBatch:
        is_in_part = pc.is_in(rows["held_out"], pa.array(held_out_values))
        rows = rows.filter(pc.and_(pc.equal(rows["scope"], scope), is_in_part))
        rows = drop_empty_rows(rows.cast(DTM.select_schema(_COLUMNS)))
        return rows if share == 1 else rows.filter(hash_documents(rows["doc_id"], 8) < share)

    return select_rows
