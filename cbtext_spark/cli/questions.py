"""The output of the commands that answer questions."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument

from cbtext_spark.cli import display
from cbtext_spark.cli.registry import Call, Json, Limit, register_command

_PANEL = "Questions"
Words = Annotated[list[str], Argument(help="Words, phrases or prefix*, with AND, OR and NOT.")]
Files = Annotated[
    list[str] | None, Argument(help="Files or directories; none, or -, reads standard input.")
]


@register_command(_PANEL)
def series(call: Call, limit: Limit = 40, as_json: Json = False) -> None:
    """Show any measure, on any theme, by any grouping and frequency."""
    rows = call.run()
    if display.report_output(rows, call.arguments["out"], as_json):
        return
    if call.arguments["frequency"].lower() == "all":
        shown = rows.head(limit).drop(columns="period")
    else:
        shown = rows.sort_values("period", kind="stable").tail(limit).sort_index()
    display.print_frame(shown, len(rows))


@register_command(_PANEL, hidden=["query"])
def search(call: Call, query: Words, limit: Limit = 20, as_json: Json = False) -> None:
    """Find the sentences that have a word or phrase."""
    rows = call.run(query=" ".join(query))
    if not display.report_output(rows, call.arguments["out"], as_json):
        shown = rows.tail(limit)[["date", "bank", "speaker", "section", "marked"]]
        if (shown["section"] == "prepared").all():
            shown = shown.drop(columns="section")
        display.print_frame(shown.rename(columns={"marked": "sentence"}), len(rows), 2000)


@register_command(_PANEL, hidden=["bank"])
def diff(call: Call, as_json: Json = False) -> None:
    """Show what changed against the bank's previous statement."""
    rows = call.run()
    if not display.report_output(rows, call.arguments["out"], as_json):
        template = (
            "{bank}, {date} against {previous_date}: "
            "stance {previous_stance:+.2f} to {stance:+.2f}, a change of {stance_change:+.2f}"
        )
        from cbtext_spark.sentences.tables import DECISION_NAMES

        first = rows.iloc[0].to_dict()
        display.print_message(template.format_map(first), "bold")
        now, before = (
            DECISION_NAMES.get(first[name], "none") for name in ("decision", "previous_decision")
        )
        display.print_message(f"Rate decision: {now}; before, {before}", "bold")
        display.print_redline(zip(rows["change"], rows["text"], strict=True))


@register_command(_PANEL, hidden=["inputs"])
def score(call: Call, inputs: Files = None, limit: Limit = 40, as_json: Json = False) -> None:
    """Score files or table rows, and store nothing."""
    with TemporaryDirectory(prefix="cbtext-") as directory:
        standard_input = Path(directory, "standard-input.txt")
        paths = [str(standard_input) if name == "-" else name for name in inputs or ["-"]]
        if str(standard_input) in paths:
            standard_input.write_bytes(sys.stdin.buffer.read())
        rows = call.run(inputs=paths)
    if not display.report_output(rows, call.arguments["out"], as_json):
        shown = rows.head(limit)
        if shown["reason"].isna().all():
            shown = shown.drop(columns="reason")
        display.print_frame(
            shown.assign(source=[Path(s).name for s in shown["source"]]), len(rows), 400
        )


@register_command("The index", has_settings=False)
def explain(call: Call, limit: Limit = 10, as_json: Json = False) -> None:
    """Trace a month's value to its labels, documents, words and sentences."""
    result = call.run()
    if as_json:
        display.print_json(result)
        return
    value = "has no value" if result["value"] is None else f"is {result['value']:.3f}"
    name = result["measure"] + (f" on {result['theme']}" if call.arguments["theme"] else "")
    display.print_message(f"{name} of {result['bank']} in {result['month']} {value}", "bold")
    for level in ("labels", "documents", "words", "sentences"):
        if rows := result.get(level):
            remainder = dict.fromkeys(rows[0]) | {
                next(iter(rows[0])): f"{len(rows) - limit} more",
                "contribution": sum(row["contribution"] for row in rows[limit:]),
            }
            display.print_message("")
            display.print_rows(rows[:limit] + [remainder] * (len(rows) > limit), max_width=240)
    if call.arguments["measure"] not in (None, "tone"):
        return
    for status in ("negated", "masked"):
        words = [row for row in result.get("words", []) if row["status"] == status]
        top_words = sorted(words, key=lambda row: -row["hits"])[:limit]
        counts = ", ".join(f"{row['word']} ({row['hits']})" for row in top_words)
        display.print_message(f"{status.title()}: {counts or 'none'}")


@register_command("The index")
def report(call: Call) -> None:
    """Write one page of charts that opens offline, and the main figures as SVG and PDF."""
    page = call.run()
    figures = page.with_name(f"{page.stem}-figures")
    display.print_message(
        f"Wrote {page} ({page.stat().st_size / 1e6:.1f} MB), and figures in {figures}"
    )
