"""The output of the commands that answer questions."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

from typer import Argument

from cbtext_spark.cli import display
from cbtext_spark.cli.registry import Call, Limit, register_command
from cbtext_spark.cli.results import Result
from cbtext_spark.text.decisions import describe_decisions

_PANEL = "Questions"
Words = Annotated[list[str], Argument(help="Words, phrases or prefix*, with AND, OR and NOT.")]
Files = Annotated[
    list[str] | None, Argument(help="Files or directories; none, or -, reads standard input.")
]


@register_command(_PANEL)
def series(call: Call, limit: Limit = 40) -> Result:
    """Show any measure, on any theme, by any grouping and frequency."""
    rows = call.run()
    if out := call.arguments["out"]:
        display.print_written(len(rows), out)
    elif call.arguments["frequency"].lower() == "all":
        display.print_frame(rows.head(limit).drop(columns="period"), len(rows))
    else:
        shown = rows.sort_values("period", kind="stable").tail(limit).sort_index()
        display.print_frame(shown, len(rows))
    return {"rows": rows}


@register_command(_PANEL, hidden=["query"])
def search(call: Call, query: Words, limit: Limit = 20) -> Result:
    """Find the sentences that have a word or phrase."""
    rows = call.run(query=" ".join(query))
    if out := call.arguments["out"]:
        display.print_written(len(rows), out)
    else:
        shown = rows.tail(limit)[["date", "bank", "speaker", "section", "marked"]]
        if (shown["section"] == "prepared").all():
            shown = shown.drop(columns="section")
        display.print_frame(shown.rename(columns={"marked": "sentence"}), len(rows), 2000)
    return {"rows": rows}


@register_command(_PANEL, hidden=["bank"])
def diff(call: Call) -> Result:
    """Show what changed against the bank's previous statement."""
    rows = call.run()
    if out := call.arguments["out"]:
        display.print_written(len(rows), out)
    else:
        template = (
            "{bank}, {date} against {previous_date}: "
            "stance {previous_stance:+.2f} to {stance:+.2f}, a change of {stance_change:+.2f}"
        )
        first = rows.iloc[0].to_dict()
        display.print_message(template.format_map(first), "bold")
        display.print_message(
            describe_decisions(first["decision"], first["previous_decision"]), "bold"
        )
        display.print_redline(zip(rows["change"], rows["text"], strict=True))
    return {"rows": rows}


@register_command(_PANEL, hidden=["inputs"])
def score(call: Call, inputs: Files = None, limit: Limit = 40) -> Result:
    """Score files or table rows, and store nothing."""
    with TemporaryDirectory(prefix="cbtext-") as directory:
        standard_input = Path(directory, "standard-input.txt")
        paths = [str(standard_input) if name == "-" else name for name in inputs or ["-"]]
        if str(standard_input) in paths:
            standard_input.write_bytes(sys.stdin.buffer.read())
        rows = call.run(inputs=paths)
    if out := call.arguments["out"]:
        display.print_written(len(rows), out)
    else:
        shown = rows.head(limit)
        if shown["reason"].isna().all():
            shown = shown.drop(columns="reason")
        display.print_frame(
            shown.assign(source=[Path(s).name for s in shown["source"]]), len(rows), 400
        )
    return {"rows": rows}


@register_command("The index", has_settings=False)
def explain(call: Call, limit: Limit = 10) -> Result:
    """Trace a month's value to its labels, documents, words and sentences."""
    result = call.run()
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
        return result
    for status in ("negated", "masked"):
        words = [row for row in result.get("words", []) if row["status"] == status]
        top_words = sorted(words, key=lambda row: -row["hits"])[:limit]
        counts = ", ".join(f"{row['word']} ({row['hits']})" for row in top_words)
        display.print_message(f"{status.title()}: {counts or 'none'}")
    return result


@register_command("The index")
def report(call: Call) -> Result:
    """Write one page of charts that opens offline, and the main figures as SVG and PDF."""
    page = call.run()
    figures = page.with_name(f"{page.stem}-figures")
    display.print_message(
        f"Wrote {page} ({page.stat().st_size / 1e6:.1f} MB), and figures in {figures}"
    )
    return {"page": page, "figures": figures}
