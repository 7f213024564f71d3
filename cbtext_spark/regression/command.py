"""The `regress` command: its options, its stages and its files."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cbtext_spark.errors import UserError
from cbtext_spark.ingest.reconcile.aliases import load_bank_registry
from cbtext_spark.io.auxiliary_tables import parse_column_roles
from cbtext_spark.io.table_writers import write_file
from cbtext_spark.regression import formatting, samples
from cbtext_spark.regression.curve import render_curves
from cbtext_spark.regression.dated_files import read_bank_table, read_controls
from cbtext_spark.regression.robustness import ROBUSTNESS_STAGE, RobustnessInputs, RobustnessStage
from cbtext_spark.regression.samples import Design, ExcludedPeriod
from cbtext_spark.regression.series_files import RATE, FileOptions, read_series
from cbtext_spark.regression.stage import REGRESS_STAGE, RegressionInputs, RegressStage, read_panels
from cbtext_spark.regression.tables import REGRESSION_ROBUSTNESS
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.execution import run_stage
from cbtext_spark.text.banks import BankRegistry
from cbtext_spark.text.dates import parse_month

STATEMENTS = "statements"
MAX_LAGS = 24
MAX_SEEDS = 200


def build_file_options(context: RunContext, columns: Sequence[str]) -> FileOptions:
    return FileOptions(context.settings.input.date_order, parse_column_roles(columns))


def read_meetings(context: RunContext, sources: list[str], options: FileOptions) -> pd.DataFrame:
    """Return each meeting's `bank` and `date` from `sources`, by default the statements."""
    banks = load_bank_registry(context.settings)
    corpus = context.read_corpus()
    statements = corpus[corpus["kind"] == "statement"]
    dates = [
        statements if source.lower() == STATEMENTS else read_bank_table(source, banks, options)
        for source in sources or [STATEMENTS]
    ]
    return pd.concat(rows[["bank"]].assign(date=pd.to_datetime(rows["date"])) for rows in dates)


def read_design(
    context: RunContext,
    rates: list[str],
    macro: list[str],
    controls: list[str],
    meetings: list[str],
    columns: list[str],
) -> Design:
    """Return the design with the content of the user's files."""
    banks = load_bank_registry(context.settings)
    options = build_file_options(context, columns)
    parts = [read_series(file, banks, RATE, options) for file in rates]
    series = pd.concat(parts + [read_series(file, banks, None, options) for file in macro])
    design = Design(
        series,
        read_controls(controls, banks, options, context.progress.print_message),
        read_meetings(context, meetings, options),
        samples.MEETINGS if meetings else samples.MONTHLY,
        has_macro=bool(macro),
    )
    for option, rows in (("--controls", design.controls), ("--meetings", design.meetings)):
        names = set(rows["bank"].dropna())
        if names and names.isdisjoint(_list_known_banks(context, design)):
            raise UserError(f"{option} names {min(names)}, which has neither rates nor documents.")
    return design


def set_dynamics(design: Design, lags: int, horizon: int, newey_west: int | None) -> Design:
    options = (("lags", lags, 0), ("horizon", horizon, 1), ("newey-west", newey_west or 0, 0))
    for option, value, minimum in options:
        if not minimum <= value <= MAX_LAGS:
            raise UserError(f"--{option} must be from {minimum} to {MAX_LAGS}.")
    if newey_west is None and horizon > 1:
        newey_west = horizon  # overlapping outcomes are serially correlated by construction
    return replace(design, lags=lags, horizon=horizon, newey_west=newey_west)


def set_window(design: Design, since: object, until: object) -> Design:
    return replace(design, window=slice(_parse_optional_month(since), _parse_optional_month(until)))


def exclude_periods(
    context: RunContext, design: Design, periods: list[str], excludes_lower_bound: bool
) -> Design:
    banks = load_bank_registry(context.settings)
    excluded = _parse_excluded_periods(periods, banks)
    if unknown := {period.bank for period in excluded} - _list_known_banks(context, design):
        raise UserError(f"--exclude names {min(unknown)}, which has neither rates nor documents.")
    if excludes_lower_bound:
        excluded += _parse_excluded_periods(samples.LOWER_BOUND_PERIODS, banks)
    return replace(design, excluded=excluded)


def _list_known_banks(context: RunContext, design: Design) -> set[str]:
    return {*design.series["bank"], *context.read_corpus()["bank"]}


def run_regression(
    context: RunContext,
    design: Design,
    documents: pd.DataFrame,
    text_terms: list[str],
    selection_note: str,
    seed_count: int | None,
    out: str | Path | None,
) -> dict[str, Any]:
    """Write the tables and files, and return the summary. `seed_count` adds the robustness stage."""
    rate_banks = set(design.series["bank"][design.series["series"] == RATE])
    if not (has_rates := documents["bank"].isin(rate_banks)).any():
        raise UserError(
            f"No bank with rates ({', '.join(sorted(rate_banks)[:8]) or 'none'}) has documents "
            f"({', '.join(sorted(set(documents['bank']))[:8])}). Pass BANK=FILE, or add input.bank_aliases."
        )
    if design.sample == samples.MEETINGS and design.meetings.empty:
        raise UserError(
            "--meetings gives no date: no document has the kind statement. Give a file of dates."
        )
    if clashes := set(text_terms) & set(design.controls["series"]):
        raise UserError(
            f"--controls has a column {min(clashes)}, which is also a measure. Rename it."
        )
    if seed_count is not None and not 1 <= seed_count <= MAX_SEEDS:
        raise UserError(f"--seeds must be from 1 to {MAX_SEEDS}.")
    run_stage(
        context, RegressStage(RegressionInputs(design, documents, text_terms, selection_note))
    )
    summary = context.get_summary(REGRESS_STAGE)
    panels = read_panels(context)
    contents = formatting.format_tables(panels, summary.note)
    result = summary.model_dump() | {"panels": panels}
    if seed_count is not None:
        inputs = RobustnessInputs(design, documents[has_rates], text_terms, seed_count)
        run_stage(context, RobustnessStage(inputs))
        curves = render_curves(context.warehouse.read_pandas(REGRESSION_ROBUSTNESS))
        contents |= {f"-curve{suffix}": content for suffix, content in curves.items()}
        result |= context.get_summary(ROBUSTNESS_STAGE).model_dump()
    files = []
    for ending, content in contents.items():
        files.append(f"{context.warehouse.root}/regression{ending}")
        context.warehouse.filesystem.write_bytes(files[-1], content)
        if out:
            files[-1] = str(Path(out).with_name(Path(out).stem + ending))
            write_file(Path(files[-1]), content)
    return result | {"files": files}


def _parse_optional_month(text: object) -> pd.Period | None:
    return pd.Period(parse_month(str(text)), "M") if text else None


def _parse_excluded_periods(
    periods: Sequence[str], banks: BankRegistry
) -> tuple[ExcludedPeriod, ...]:
    parts = [period.rsplit(":", 2) for period in periods]
    if any(len(part) != 3 for part in parts):
        raise UserError("Write --exclude as BANK:FROM:TO, such as Fed:2008-12:2015-12.")
    return tuple(
        ExcludedPeriod(banks.canonicalize_name(bank), *map(_parse_optional_month, months))
        for bank, *months in parts
    )
