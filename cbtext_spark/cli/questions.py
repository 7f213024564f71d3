"""The commands that answer questions: `series`, `search`, `diff` and `score`."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cbtext_spark.cli import display
from cbtext_spark.cli.options import (
    DocumentCondition,
    Filters,
    ForwardLooking,
    Json,
    Limit,
    Out,
    Speakers,
    register_command,
)

if TYPE_CHECKING:
    from cbtext_spark.api import SummaryProject

_PANEL = "Questions"


@register_command(_PANEL)
def series(
    project: SummaryProject,
    filters: Filters,
    measure: Annotated[
        str,
        Option(help="tone, stance, attention, forward_looking, uncertainty, a lexicon or a model."),
    ] = "tone",
    theme: Annotated[list[str] | None, Option(help="Only its sentences; repeatable.")] = None,
    by: Annotated[str, Option(help="Columns, with commas: bank, speaker, label, yours.")] = "bank",
    frequency: Annotated[str, Option(help="document, day, month, quarter, year or all.")] = "month",
    adjust: Annotated[bool, Option("--adjust", help="Take out month and kind effects.")] = False,
    forward_looking: ForwardLooking = False,
    min_documents: Annotated[int, Option(min=0, help="Leave out rows with fewer.")] = 1,
    speakers: Speakers = None,
    where: DocumentCondition = None,
    out: Out = None,
    limit: Limit = 40,
    as_json: Json = False,
) -> None:
    """Show any measure, on any theme, by any grouping and frequency."""
    rows = project.series(
        measure,
        theme=theme,
        by=by,
        frequency=frequency,
        adjust=adjust,
        forward_looking=forward_looking,
        min_documents=min_documents,
        speakers=speakers,
        where=where,
        out=out,
        **filters,
    )
    if not display.report_output(rows, out, as_json):
        is_ranking = frequency.lower() == "all"
        latest = rows.sort_values("period", kind="stable").tail(limit).sort_index()
        shown = rows.head(limit).drop(columns="period") if is_ranking else latest
        display.print_frame(shown, len(rows))


@register_command(_PANEL)
def search(
    project: SummaryProject,
    filters: Filters,
    query: Annotated[
        list[str], Argument(help="A word, phrase or prefix*; commas separate alternatives.")
    ],
    speakers: Speakers = None,
    where: DocumentCondition = None,
    out: Out = None,
    limit: Limit = 20,
    as_json: Json = False,
) -> None:
    """Find the sentences that have a word or phrase."""
    rows = project.search(" ".join(query), speakers=speakers, where=where, out=out, **filters)
    if not display.report_output(rows, out, as_json):
        shown = rows.tail(limit)[["date", "bank", "speaker", "marked"]]
        display.print_frame(shown.rename(columns={"marked": "sentence"}), len(rows), 2000)


@register_command(_PANEL)
def diff(
    project: SummaryProject,
    filters: Filters,
    date: Annotated[str | None, Option(help="The last statement up to this day.")] = None,
    speakers: Speakers = None,
    out: Out = None,
    as_json: Json = False,
) -> None:
    """Show what changed against the bank's previous statement."""
    banks = filters["banks"] or []
    rows = project.diff(
        banks,
        date,
        speakers=speakers,
        kinds=filters["kinds"],
        since=filters["since"],
        until=filters["until"],
        out=out,
    )
    if not display.report_output(rows, out, as_json):
        template = (
            "{bank}, {date} against {previous_date}: "
            "stance {previous_stance:+.2f} to {stance:+.2f}, a change of {stance_change:+.2f}"
        )
        display.print_message(template.format_map(rows.iloc[0].to_dict()), "bold")
        display.print_redline(zip(rows["change"], rows["text"], strict=True))


@register_command(_PANEL)
def score(
    project: SummaryProject,
    inputs: Annotated[
        list[str] | None, Argument(help="Files or directories; none, or -, reads standard input.")
    ] = None,
    sentences: Annotated[
        bool, Option("--sentences", help="A row for each sentence, with the words that counted.")
    ] = False,
    topics: Annotated[bool, Option(help="Use the warehouse's topics.")] = True,
    model: Annotated[
        str | None, Option(help="Also apply this saved or exported classifier.")
    ] = None,
    out: Out = None,
    limit: Limit = 40,
    as_json: Json = False,
) -> None:
    """Score files or table rows, and store nothing."""
    with TemporaryDirectory(prefix="cbtext-") as directory:
        standard_input = Path(directory, "standard-input.txt")
        paths = [str(standard_input) if name == "-" else name for name in inputs or ["-"]]
        if str(standard_input) in paths:
            standard_input.write_bytes(sys.stdin.buffer.read())
        rows = project.score(paths, by_sentence=sentences, topics=topics, model=model, out=out)
    if not display.report_output(rows, out, as_json):
        shown = rows.head(limit)
        if shown["reason"].isna().all():
            shown = shown.drop(columns="reason")
        display.print_frame(
            shown.assign(source=[Path(s).name for s in shown["source"]]), len(rows), 400
        )
