"""The `event-study` command: its controls, its regressions and its files."""

from pathlib import Path

import pandas as pd

from cbtext_spark.errors import UserError
from cbtext_spark.ingest.reconcile.aliases import load_bank_registry
from cbtext_spark.io.table_writers import write_file
from cbtext_spark.query.documents import DocumentQuery
from cbtext_spark.query.export import write_result
from cbtext_spark.regression import events
from cbtext_spark.regression.dated_files import read_controls, select_bank_rows
from cbtext_spark.regression.formatting import format_tables
from cbtext_spark.regression.series_files import FileOptions, split_argument
from cbtext_spark.runner.context import RunContext


def read_event_controls(
    context: RunContext, arguments: list[str], path: Path, where: str | None, options: FileOptions
) -> pd.DataFrame:
    """Return rows as `read_controls` does. An argument that is no file names a column of `path`."""
    files = [argument for argument in arguments if split_argument(argument)[1].is_file()]
    banks = load_bank_registry(context.settings)
    parts = [read_controls(files, banks, options, context.progress.print_message)] if files else []
    for column in (argument for argument in arguments if argument not in files):
        values = events.read_market_column(path, column, where, options)
        parts.append(values.reset_index(name="value").assign(bank=None, series=values.name))
    return pd.concat(parts) if parts else pd.DataFrame(columns=["bank", "series"])


def study_events(
    documents: pd.DataFrame, terms: list[str], moves: pd.Series, controls: pd.DataFrame
) -> pd.DataFrame:
    """Return a row for each of `terms`, with the regression of `moves` on its changes."""
    if len(banks := documents["bank"].unique()) > 1:
        raise UserError("An event study takes the documents of one bank. Name it with --bank.")
    bank_controls = select_bank_rows(controls, banks[0])
    if len(controls) and bank_controls.empty:
        raise UserError(f"--controls has no row for {banks[0]}.")
    results = []
    for term in terms:
        rows = events.list_events(documents, term, moves)
        for name, values in bank_controls.groupby("series"):
            if name in (*rows, moves.name):
                raise UserError(f"--controls has a column {name}, which is in use. Rename it.")
            rows[name] = events.align_control(values, rows.index)
        key = {"bank": banks[0], "column": moves.name, "term": term}
        results.append(key | events.regress_events(rows.dropna()))
    return pd.DataFrame(results)


def write_event_study(
    context: RunContext, results: pd.DataFrame, query: DocumentQuery, out: str | Path | None
) -> pd.DataFrame:
    """Return `results`. An `out` that names no data format gets the tables, as .tex and .md."""
    if not out or Path(out).suffix.lower() not in ("", ".tex", ".md"):
        return write_result(context, results, out)
    tables = format_tables(*events.build_event_table(results, query.describe_selection()))
    for suffix, content in tables.items():
        write_file(Path(out).with_suffix(suffix), content)
    return results
