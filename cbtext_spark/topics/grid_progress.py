"""The remaining time of a grid search."""

import time
from collections.abc import Iterable

from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.progress import format_duration
from cbtext_spark.topics.cells import Cell
from cbtext_spark.topics.search import ENGINES
from cbtext_spark.topics.training_data import TrainingData

_MIN_ANNOUNCED_SECONDS = 60
_MLLIB_HINT_SECONDS = 30 * 60


class GridProgress:
    """Extrapolates the remaining time from the cost and duration of the finished cells."""

    def __init__(
        self, context: RunContext, data: TrainingData, pending: dict[str, list[Cell]]
    ) -> None:
        self._progress = context.progress
        self._data = data
        self._engine_name = context.settings.topics.engine
        self._total_cost = sum(self._estimate_cost(s, cells) for s, cells in pending.items())
        self._cell_count = sum(map(len, pending.values()))
        self._finished_cost = 0.0
        self._finished_count = 0
        self._start_time: float | None = None

    def start_scope(self, scope: str) -> None:
        """Estimate the total time from a short trial, since the first fit can take minutes."""
        if self._start_time is not None:
            return
        engine = self._data.open_search(scope).engine
        if unit_seconds := engine.measure_unit_seconds(self._total_cost):
            seconds = self._total_cost * unit_seconds
            self._announce_duration(seconds)
            self._progress.set_progress(f"0 of {self._cell_count:,} cells", 0.001, seconds)
        self._start_time = time.monotonic()

    def record_cells(self, scope: str, cells: list[Cell]) -> None:
        self._finished_cost += self._estimate_cost(scope, cells)
        self._finished_count += len(cells)
        fraction = self._finished_cost / self._total_cost
        elapsed = time.monotonic() - (self._start_time or 0)
        label = f"{self._finished_count:,} of {self._cell_count:,} cells"
        self._progress.set_progress(label, fraction, elapsed * max(1 / fraction - 1, 0))

    def _estimate_cost(self, scope: str, cells: Iterable[Cell]) -> float:
        engine = ENGINES[self._engine_name]
        return engine.estimate_work(self._data.sizes[scope]) * sum(map(engine.estimate_cost, cells))

    def _announce_duration(self, seconds: float) -> None:
        if seconds > _MIN_ANNOUNCED_SECONDS:
            self._progress.print_message(
                f"grid: {self._cell_count:,} cells to fit, about {format_duration(seconds)}."
            )
        if seconds > _MLLIB_HINT_SECONDS and self._engine_name == "mllib":
            self._progress.print_message(
                "grid: --engine fanout fits a large grid many times faster. "
                "Stopping now loses no finished cell."
            )
