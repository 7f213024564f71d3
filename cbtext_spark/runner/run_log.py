"""The run log: one row of `runs` for each stage that does work."""

import datetime as dt
import json
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from typing import Any

import pandas as pd

from cbtext_spark.errors import UserError
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.progress import format_duration
from cbtext_spark.runner.stage import Stage
from cbtext_spark.runner.tables import RUNS
from cbtext_spark.warehouse.manifest import FORMAT_VERSION, RunLogEntry


@contextmanager
def log_stage(context: RunContext, stage: Stage[Any]) -> Iterator[None]:
    """Show the progress of `stage`, and log its result or its failure."""
    started = dt.datetime.now(dt.UTC)
    start_time = time.monotonic()
    execution = context.execution

    def build_entry(succeeded: bool) -> RunLogEntry:
        dependencies = stage.get_dependencies(context)
        return RunLogEntry(
            run_id=context.run_id,
            stage=stage.name,
            status="done" if succeeded else "failed",
            made_by=execution.result_id if succeeded else None,
            made_from=json.dumps({d.name: context.get_record(d).result_id for d in dependencies}),
            settings=json.dumps(context.manifest.settings, separators=(",", ":")),
            rows_in=execution.rows_in if succeeded else None,
            rows_out=execution.rows_written[stage.tables[0].name] if succeeded else None,
            started=started,
            seconds=time.monotonic() - start_time,
            product_version=version("cbtext-spark"),
            format_version=FORMAT_VERSION,
            implementation=execution.implementation,
        )

    try:
        with context.progress.track_stage(stage.name):
            yield
    except Exception as error:
        if context.transaction and not isinstance(error, UserError):
            with suppress(Exception):  # the storage may be what failed
                context.transaction.record_failure(build_entry(succeeded=False))
        raise
    entry = build_entry(succeeded=True)
    context.manifest.unlogged_runs.append(entry)
    context.executions[stage.record_name] = execution
    context.progress.print_message(f"{stage.name}: done in {format_duration(entry.seconds)}")


def flush_run_log(context: RunContext) -> None:
    """Move the manifest's log entries to `runs`, so that a command appends one file."""
    if entries := context.manifest.unlogged_runs:
        context.warehouse.append_rows(RUNS, pd.DataFrame([e.model_dump() for e in entries]), None)
        context.manifest.unlogged_runs = []
