"""Progress output: a bar with the remaining time on a terminal, plain lines in a log."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from rich import progress as bars
from rich.console import Console
from rich.markup import escape

from cbtext_spark.errors import replace_control_characters
from cbtext_spark.spark.jvm import get_active_context

_LOG_INTERVAL_SECONDS = 30
_POLL_SECONDS = 0.5
_POLL_SECONDS_IN_LOG = 3  # each poll calls the JVM several times


def format_duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} hours"


class ProgressReporter:
    def __init__(self, quiet: bool = False) -> None:
        self._console = Console(stderr=True, quiet=quiet, highlight=False, soft_wrap=True)
        self._name = ""
        self._step = ""
        self._completed_share = self._step_share = 0.0
        self._widest = (0, 0.0)  # the step's widest Spark stage so far: tasks, share finished
        self._seconds_left: float | None = None
        self._step_started = 0.0
        self._seconds_expected = 0.0

    def print_message(self, message: str) -> None:
        self._console.print(escape(replace_control_characters(message)))

    def start_step(self, label: str, share: float, seconds: float = 0) -> None:
        """Start the step `label`, which takes about `share` of the stage's time.

        If `seconds` is given, progress is elapsed time over `seconds`, for a step of one long task.
        """
        self._completed_share = self._completed_share + self._step_share
        self._step_share = share
        self._widest = (0, 0.0)
        self._step = label
        self._step_started = time.monotonic()
        self._seconds_expected = seconds

    def set_progress(self, label: str, fraction: float, seconds_left: float | None = None) -> None:
        """Set the completed `fraction`, for a stage that measures its own progress."""
        self._step = label
        self._completed_share = fraction
        self._step_share = 0.0
        self._seconds_left = seconds_left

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
        start_time = log_time = time.monotonic()
        fraction = 0.0
        end_time = None
        interval = _POLL_SECONDS_IN_LOG if bar.disable else _POLL_SECONDS
        while not self._console.quiet and not finished.wait(interval):
            now = time.monotonic()
            new_fraction = min(
                self._completed_share
                + (self._step_share and self._step_share * self._measure_step_fraction()),
                0.99,
            )
            if new_fraction > fraction:
                end_time = now + (
                    self._seconds_left or (now - start_time) * (1 - new_fraction) / new_fraction
                )
            elif new_fraction < fraction:  # the earlier progress was a preparatory Spark stage
                end_time = None
            fraction = new_fraction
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
            if bar.disable and now - log_time > _LOG_INTERVAL_SECONDS:
                self.print_message(f"{label} ({fraction:.0%}{remaining and ', '}{remaining})")
                log_time = now


def _measure_widest_stage() -> tuple[int, float]:
    """Return the task count and completed fraction of the running Spark stage with the most tasks."""
    with suppress(Exception):  # the JVM has not started, or has stopped
        tracker = get_active_context().statusTracker()  # type: ignore[union-attr]
        stages = filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds()))
        widest = max(stages, key=lambda stage: stage.numTasks)
        return widest.numTasks, widest.numCompletedTasks / widest.numTasks
    return 0, 0.0
