"""Grid cells, their fit results, and the DTM rows that fits use."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyspark import RDD

from cbtext_spark.dtm.matrix import hash_documents
from cbtext_spark.dtm.tables import DTM
from cbtext_spark.runner.context import DocumentBatch
from cbtext_spark.spark.arrow import Columns, build_list_array, flatten_lists
from cbtext_spark.topics.coherence import TOP_WORDS
from cbtext_spark.topics.house_style import TermWeights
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
    """The nonempty rows of `dtm` for one scope, with any `weights` applied to their counts."""

    batch: DocumentBatch
    scope: str
    weights: TermWeights | None = None
    keywords: Sequence[NDArray[np.int64]] = ()  # as for `TrainingSet`

    def scan_training_rows(self) -> RDD[Columns]:
        """Return `doc_id`, `term_ids` and `counts`, which are floats."""
        weights = self.weights

        def weigh_rows(rows: pa.RecordBatch) -> Columns:
            data = weigh_counts(weights, rows["doc_id"], to_count_matrix(rows))
            counts = build_list_array(data.counts, data.offsets)
            return {"doc_id": rows["doc_id"], "term_ids": rows["term_ids"], "counts": counts}

        rows = self.batch.scan_table(DTM, *_COLUMNS)
        return rows.map(_bind_selector(self.scope, [False])).map(weigh_rows)

    def collect_training_counts(self, share: float = 1) -> CountMatrix:
        """Return the training rows, or a `share` of them that depends only on their ids."""
        return weigh_counts(self.weights, *self._collect_rows([False], share))

    def collect_held_out_set(self) -> HeldOutSet:
        doc_ids, data = self._collect_rows([True], limit=MAX_HELD_OUT)
        return HeldOutSet(data, weigh_counts(self.weights, doc_ids, data).counts / data.counts)

    def collect_rows(self) -> tuple[pd.Series, CountMatrix]:
        """Return the ids and counts of all documents."""
        doc_ids, data = self._collect_rows([False, True])
        return doc_ids.to_pandas(), weigh_counts(self.weights, doc_ids, data)

    def _collect_rows(
        self, held_out_values: list[bool], share: float = 1, limit: int | None = None
    ) -> tuple[pa.StringArray, CountMatrix]:
        select_rows = _bind_selector(self.scope, held_out_values, share)
        parts = self.batch.warehouse.map_batches(DTM, _COLUMNS, self.batch.doc_ids, select_rows)
        return sort_rows(pa.Table.from_batches(parts, DTM.select_schema(_COLUMNS)), limit)


def weigh_counts(
    weights: TermWeights | None, doc_ids: pa.StringArray, data: CountMatrix
) -> CountMatrix:
    return weights.weigh_counts(doc_ids, data) if weights else data


def sort_rows(rows: pa.Table, limit: int | None = None) -> tuple[pa.StringArray, CountMatrix]:
    """Return ids and counts in doc_id order, so that no result depends on the input's order."""
    order = pc.sort_indices(rows["doc_id"])[:limit]
    names = ("doc_id", "term_ids", "counts")
    arrays = {name: rows[name].combine_chunks().take(order) for name in names}
    return arrays["doc_id"], to_count_matrix(arrays)


def _bind_selector(scope: str, held_out_values: list[bool], share: float = 1) -> Selector:
    def select_rows(rows: pa.RecordBatch) -> pa.RecordBatch:
        is_in_part = pc.is_in(rows["held_out"], pa.array(held_out_values))
        rows = rows.filter(pc.and_(pc.equal(rows["scope"], scope), is_in_part))
        rows = drop_empty_rows(rows.cast(DTM.select_schema(_COLUMNS)))
        return rows if share == 1 else rows.filter(hash_documents(rows["doc_id"], 8) < share)

    return select_rows
