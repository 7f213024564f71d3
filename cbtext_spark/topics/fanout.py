"""The `fanout` engine: the DTM is broadcast once, and each Spark task fits whole models."""

import time
from collections.abc import Iterator

from cbtext_spark.jit import WIDTH
from cbtext_spark.spark.shared_arrays import SharedArrays
from cbtext_spark.topics.cells import (
    Cell,
    FitResult,
    MatrixSize,
    ScopeMatrix,
    summarize_fit,
)
from cbtext_spark.topics.lda import TrainingSet
from cbtext_spark.topics.matrices import CountMatrix, Matrix

MAX_ENTRIES = 100_000_000  # 800 MB on every executor
_FIRST_BATCH_ENTRIES = 40_000_000  # cost x entries for each core: a few seconds
_SCORING_OVERHEAD = 1.3
_BATCH_SECONDS = 45
_TASKS_PER_CORE = 24


class SharedTrainingSet:
    """A `TrainingSet` for tasks, whose counts each executor holds once.

    Past `MAX_ENTRIES`, it has a sample of the training documents.
    """

    def __init__(self, dtm: ScopeMatrix, size: MatrixSize) -> None:
        counts = dtm.collect_training_counts(min(MAX_ENTRIES / size.entries, 1))
        self._arrays = SharedArrays(dtm.batch.warehouse.spark.sparkContext, counts)
        self._statistics = vars(TrainingSet(counts, size.terms, dtm.keywords)) | {"data": None}

    def load_training_set(self) -> TrainingSet:
        training = TrainingSet.__new__(TrainingSet)
        vars(training).update(self._statistics, data=CountMatrix(*self._arrays.load_arrays()))
        return training

    def release_memory(self) -> None:
        self._arrays.release_memory()


class FanoutEngine:
    def __init__(self, dtm: ScopeMatrix, size: MatrixSize) -> None:
        self._context = dtm.batch.warehouse.spark.sparkContext
        self._entries = self.estimate_work(size)
        self._keyword_count = len(dtm.keywords)
        self._training = SharedTrainingSet(dtm, size)
        self._held_out = self._context.broadcast(dtm.collect_held_out_set())

    @staticmethod
    def estimate_cost(cell: Cell) -> float:
        return 0.6 + -(-cell.k // WIDTH)

    @staticmethod
    def estimate_work(size: MatrixSize) -> float:
        return min(size.entries, MAX_ENTRIES)

    def measure_unit_seconds(self, total_work: float) -> float | None:
        """Return the seconds per unit of cost x work, from a trial fit; None for a short grid."""
        cores = self._context.defaultParallelism
        if total_work < 16 * cores * _FIRST_BATCH_ENTRIES:
            return None
        trial = Cell(max(2 * WIDTH, self._keyword_count + 1), 0.1, 0.1, 0)
        [[fit]] = self.fit_cells([trial])
        return _SCORING_OVERHEAD * fit.seconds / (self.estimate_cost(trial) * self._entries * cores)

    def fit_cells(self, cells: list[Cell]) -> Iterator[list[FitResult]]:
        """Fit `cells` in batches of one Spark job each; the short first batch sizes the next."""
        shared = self._training
        held_out = self._held_out
        cores = self._context.defaultParallelism

        def fit_cell(cell: Cell) -> FitResult:
            training = shared.load_training_set()
            training.compile_kernels()
            started = time.perf_counter()
            topics = training.fit(*cell)
            seconds = time.perf_counter() - started
            return summarize_fit(cell, training.sort_topics(topics), held_out.value, seconds)

        pending = sorted(cells, key=self.estimate_cost)
        budget = cores * _FIRST_BATCH_ENTRIES / self._entries
        while pending:
            batch = []
            cost = 0.0
            while pending and (cost < budget or len(batch) % cores):
                batch.append(pending.pop())
                cost += self.estimate_cost(batch[-1])
            useful_tasks = cores * max(
                1, round(cost * self._entries / _FIRST_BATCH_ENTRIES / cores)
            )
            task_count = min(len(batch), useful_tasks, cores * _TASKS_PER_CORE)
            partitions = self._context.parallelize(
                [batch[n::task_count] for n in range(task_count)], task_count
            )
            fits = partitions.flatMap(lambda partition: map(fit_cell, partition)).collect()
            budget = cores * _BATCH_SECONDS * cost / sum(fit.seconds for fit in fits)
            yield fits

    def fit_topics(self, cell: Cell) -> Matrix:
        """Return the topics of `cell`, fitted on an executor, whose rounding may differ."""
        shared = self._training

        def fit_cell(cell: Cell) -> Matrix:
            training = shared.load_training_set()
            return training.sort_topics(training.fit(*cell))

        return self._context.parallelize([cell], 1).map(fit_cell).collect()[0]

    def close(self) -> None:
        self._training.release_memory()
        self._held_out.destroy()
