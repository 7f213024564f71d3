"""The `mllib` engine: MLlib's online variational Bayes, several cells at a time."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from cbtext_spark.dtm.tables import DTM
from cbtext_spark.spark.batches import to_frame
from cbtext_spark.spark.jvm import OnlineLda
from cbtext_spark.topics.cells import (
    Cell,
    FitResult,
    MatrixSize,
    ScopeMatrix,
    summarize_fit,
)
from cbtext_spark.topics.lda import TrainingSet
from cbtext_spark.topics.matrices import Matrix

# Partitions follow the data and not the cores, since MLlib seeds its sampling by partition.
_ENTRIES_PER_PARTITION = 10_000_000
# The minimum size of a batch; smaller batches raise perplexity.
_BATCH_DOCUMENTS = 256
_BATCH_ENTRIES = 100_000
_MIN_BATCH_SHARE = 0.025
# From random topics, MLlib needs over three times the updates for the same perplexity.
_INITIAL_PASSES = 2
_MAX_INITIAL_ENTRIES = 10_000_000
_COUNTS_FIELD = pa.field("counts", pa.list_(pa.float32()))
_TRIAL_ITERATIONS = 3
_SHORT_GRID_WORK = 2e7  # cost x work: under a minute
_COMMIT_SECONDS = 15
_CACHE_BYTES = 128 << 20  # of fitted matrices, which avoids refitting a small grid's selected cell


class Schedule(NamedTuple):
    """Update t has the step size (offset + t) ** -decay, and samples `batch_share` of the rows."""

    batch_share: float
    iterations: int = 10
    offset: float = 4.0
    decay: float = 0.7


def build_feature_vectors(dtm: ScopeMatrix, term_count: int, partitions: int) -> DataFrame:
    """Return the training rows as MLlib vectors, in an order that depends only on the data."""
    from pyspark.ml.linalg import SparseVector, VectorUDT

    vector: Column = F.udf(lambda ids, counts: SparseVector(term_count, ids, counts), VectorUDT())(
        "term_ids", "counts"
    )
    schema = DTM.select_schema(["doc_id", "term_ids"]).append(_COUNTS_FIELD)
    rows = to_frame(dtm.batch.warehouse.spark, dtm.scan_training_rows(), schema)
    rows = rows.select("doc_id", vector.alias("features"))
    return rows.repartition(partitions, "doc_id").sortWithinPartitions("doc_id").select("features")


def build_schedule(size: MatrixSize) -> Schedule:
    min_shares = _BATCH_DOCUMENTS / size.training, _BATCH_ENTRIES / size.entries
    return Schedule(min(1.0, max(*min_shares, _MIN_BATCH_SHARE)))


class MllibEngine:
    def __init__(self, dtm: ScopeMatrix, size: MatrixSize) -> None:
        partitions = 1 + size.entries // _ENTRIES_PER_PARTITION
        vectors = build_feature_vectors(dtm, size.terms, partitions)
        self._lda = OnlineLda(vectors)
        self._sample_share = min(_MAX_INITIAL_ENTRIES / size.entries, 1)
        self._sample = TrainingSet(dtm.collect_training_counts(self._sample_share), size.terms)
        self._held_out = dtm.collect_held_out_set()
        self._context = dtm.batch.warehouse.spark.sparkContext
        self._parallelism = max(1, self._context.defaultParallelism // partitions)
        self._cached_topics: dict[Cell, Matrix] = {}
        self._size = size

    @staticmethod
    def estimate_cost(cell: Cell) -> float:
        return 20 + cell.k

    @staticmethod
    def estimate_work(size: MatrixSize) -> float:
        """Return the entries in a batch, plus the fixed overhead of a Spark job."""
        return size.entries * build_schedule(size).batch_share + 20_000

    def measure_unit_seconds(self, total_work: float) -> float | None:
        """Return the seconds per unit of cost x work, from a trial fit; None for a short grid."""
        if total_work < _SHORT_GRID_WORK:
            return None
        trial = Cell(20, 0.1, 0.1, 0)
        schedule = build_schedule(self._size)
        self._fit_model(trial, schedule._replace(iterations=1))  # JIT warm-up
        started = time.perf_counter()
        self._fit_model(trial, schedule._replace(iterations=_TRIAL_ITERATIONS))
        seconds = (time.perf_counter() - started) * schedule.iterations / _TRIAL_ITERATIONS
        return seconds / (
            self.estimate_cost(trial) * self.estimate_work(self._size) * self._parallelism
        )

    def fit_cells(self, cells: list[Cell]) -> Iterator[list[FitResult]]:
        pool = ThreadPoolExecutor(self._parallelism)
        try:
            ordered = sorted(cells, key=self.estimate_cost, reverse=True)
            finished = []
            reported = time.monotonic()
            for future in as_completed(pool.submit(self._fit_cell, cell) for cell in ordered):
                finished.append(future.result())
                if time.monotonic() - reported > _COMMIT_SECONDS:
                    yield finished
                    finished = []
                    reported = time.monotonic()
            if finished:
                yield finished
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def fit_topics(self, cell: Cell) -> Matrix:
        if cell in self._cached_topics:
            return self._cached_topics[cell]
        return self._sample.sort_topics(self._fit_model(cell, build_schedule(self._size)))

    def close(self) -> None:
        self._lda.close()

    def _fit_model(self, cell: Cell, schedule: Schedule) -> Matrix:
        counts = self._sample.fit(*cell, passes=_INITIAL_PASSES) - cell.beta
        initial_topics = counts.clip(0) / self._sample_share + cell.beta
        return self._lda.fit_topics(initial_topics, cell.alpha, cell.beta, cell.seed, schedule)

    def _fit_cell(self, cell: Cell) -> FitResult:
        started = time.perf_counter()
        topics = self.fit_topics(cell)
        seconds = time.perf_counter() - started
        if topics.nbytes * (len(self._cached_topics) + 1) < _CACHE_BYTES:
            self._cached_topics[cell] = topics
        return summarize_fit(cell, topics, self._held_out, seconds)
