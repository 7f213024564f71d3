"""Progress output: a bar with the remaining time on a terminal, plain lines in a log."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich import progress as bars
from rich.console import Console
from rich.markup import escape

from cbtext_spark.errors import replace_control_characters

_LOG_INTERVAL_SECONDS = 30


def format_duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} hours"


class ProgressReporter:
    def __init__(self, quiet: bool = False) -> None:
        self._console = Console(stderr=True, quiet=quiet, highlight=False, soft_wrap=True)
        self._name, self._step = "", ""
        self._completed_share = self._step_share = 0.0
        self._widest = (0, 0.0)  # the step's widest Spark stage so far: tasks, share finished
        self._seconds_left: float | None = None
        self._step_started, self._seconds_expected = 0.0, 0.0

    def print_message(self, message: str) -> None:
        self._console.print(escape(replace_control_characters(message)))

    def start_step(self, label: str, share: float, seconds: float = 0) -> None:
        """Start the step `label`, which takes about `share` of the stage's time.

        If `seconds` is given, progress is elapsed time over `seconds`, for a step of one long task.
        """
        self._completed_share, self._step_share, self._widest = (
            self._completed_share + self._step_share,
            share,
            (0, 0.0),
        )
        self._step, self._step_started, self._seconds_expected = label, time.monotonic(), seconds

    def set_progress(self, label: str, fraction: float, seconds_left: float | None = None) -> None:
        """Set the completed `fraction`, for a stage that measures its own progress."""
        self._step, self._completed_share, self._step_share, self._seconds_left = (
            label,
            fraction,
            0.0,
            seconds_left,
        )

    @contextmanager
    def track_stage(self, name: str) -> Iterator[None]:
        self._name = name
        self.set_progress("", 0.0)
        finished = threading.Event()
        columns = (
            bars.TextColumn("{task.description}"),
            bars.BarColumn(),
            bars.TextColumn("{task.fields[left]}"),
        )
        is_interactive = self._console.is_terminal or self._console.is_jupyter
        with bars.Progress(
            *columns, console=self._console, transient=True, disable=not is_interactive
        ) as bar:
            watcher = threading.Thread(
                target=self._update_display, args=(bar, finished), daemon=True
            )
            watcher.start()
            try:
                yield
            finally:
                finished.set()
                watcher.join()

    def _measure_step_fraction(self) -> float:
        if self._seconds_expected:
            return min((time.monotonic() - self._step_started) / self._seconds_expected, 1)
        self._widest = max(self._widest, _measure_widest_stage())
        return self._widest[1]

    def _update_display(self, bar: bars.Progress, finished: threading.Event) -> None:
        task = bar.add_task(self._name, total=1.0, left="")
        started = logged = time.monotonic()
        fraction, end_time = 0.0, None
        while not self._console.quiet and not finished.wait(0.5):
            now = time.monotonic()
            reached = min(
                self._completed_share
                + (self._step_share and self._step_share * self._measure_step_fraction()),
                0.99,
            )
            if reached > fraction:
                end_time = now + (self._seconds_left or (now - started) * (1 - reached) / reached)
            elif reached < fraction:  # the earlier progress was a preparatory Spark stage
                end_time = None
            fraction = reached
            remaining = (
                f"about {format_duration(end_time - now)} left"
                if end_time and end_time > now + 1
                else ""
            )
            label = f"{self._name}: {self._step}" if self._step else self._name
            bar.update(
                task,
                description=escape(replace_control_characters(label)),
                completed=fraction,
                left=remaining,
            )
            if bar.disable and now - logged > _LOG_INTERVAL_SECONDS:
                self.print_message(f"{label} ({fraction:.0%}{remaining and ', '}{remaining})")
                logged = now


def _measure_widest_stage() -> tuple[int, float]:
    """Return the task count and completed fraction of the running Spark stage with the most tasks."""
    from pyspark import SparkContext

    with suppress(Exception):  # the JVM has not started, or has stopped
        tracker = SparkContext._active_spark_context.statusTracker()  # type: ignore[union-attr]
        stages = filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))
        widest = max(stages, key=lambda stage: stage.numTasks)
        return widest.numTasks, widest.numCompletedTasks / widest.numTasks
    return 0, 0.0
