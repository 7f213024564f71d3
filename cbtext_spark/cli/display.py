"""Terminal output of the commands."""

import re
import shlex
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from cbtext_spark.errors import replace_control_characters

if TYPE_CHECKING:
    import pandas as pd

_SHOWN_BANKS = 12
_SHOWN_SCOPES = 4


def _create_console(stderr: bool = False) -> Console:
    console = Console(highlight=False, markup=False, emoji=False, stderr=stderr)
    if not console.is_terminal:
        console.width = 400  # no wrapping in a log or a pipe
    return console


def print_message(message: str, style: str | None = None, stderr: bool = False) -> None:
    _create_console(stderr).print(replace_control_characters(message), style=style, soft_wrap=True)


def _format_cell(value: object) -> str:
    if isinstance(value, float):
        return "" if value != value else f"{value:.3f}" if abs(value) < 100 else f"{value:,.0f}"
    if isinstance(value, list):
        return ("; " if value and isinstance(value[0], list) else " ").join(
            map(_format_cell, value)
        )
    return "" if value is None else replace_control_characters(str(value))


def print_rows(records: list[dict[str, Any]], max_width: int = 100) -> None:
    if not records:
        print_message("(no rows)")
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in records[0]:
        numeric = any(type(record[name]) in (int, float) for record in records)
        table.add_column(
            replace_control_characters(name),
            justify="right" if numeric else "left",
            overflow="fold",
        )
    for record in records:
        cells = map(_format_cell, record.values())
        table.add_row(
            *(Text(cell if len(cell) <= max_width else f"{cell[:max_width]}…") for cell in cells)
        )
    _create_console().print(table)


def print_frame(rows: pd.DataFrame, total_count: int, max_width: int = 100) -> None:
    """Print `rows`, and how many of `total_count` they are."""
    print_rows(
        rows.astype(object).where(rows.notna(), None).to_dict("records"), max_width=max_width
    )
    if len(rows) < total_count:
        print_message(f"{len(rows):,} of {total_count:,} rows; for more, use --limit or --out")


def print_written(row_count: int, target: str) -> None:
    print_message(f"Wrote {row_count:,} rows to {target}")
    if not row_count:
        print_message("WARNING: no rows matched, so the export is empty.", "bold red", stderr=True)


def print_redline(changes: Iterable[tuple[str, str]]) -> None:
    """Print runs of words, with [-removed-] and {+added+} ones marked as git marks them."""
    formats = {"removed": ("[-%s-]", "red"), "added": ("{+%s+}", "green"), "unchanged": ("%s", "")}
    runs = (
        Text(formats[c][0] % replace_control_characters(text), formats[c][1]) for c, text in changes
    )
    _create_console().print(Text(" ").join(runs))


def print_summary(result: dict[str, Any]) -> dict[str, Any]:
    """Print the summaries of stages in `result`, and return it."""
    _print_stage_summaries(result)
    for part in result.values():
        if isinstance(part, dict) and "warning" in part:
            print_message(f"WARNING: {part['warning']}", "bold red", stderr=True)
    return result


def _print_stage_summaries(result: dict[str, Any]) -> None:
    if result.get("ran") == []:
        print_message("Nothing to do: every stage that this needs is fresh.")
    if corpus := result.get("ingest"):
        _print_corpus(corpus, detailed=result.get("dry_run", False))
    if dropped := corpus and "ingest" in result.get("ran", ()) and corpus["dropped"]:
        causes = ", ".join(f"{n:,} {cause}" for cause, n in dropped.items())
        print_message(f"Dropped {sum(dropped.values()):,} stored documents: {causes}", "bold")
    if added := result.get("update"):
        causes = ", ".join(f"{n:,} {cause}" for cause, n in added["rejected"].items())
        print_message(
            f"This update added {added['documents']:,} documents; rejected: {causes or 'none'}"
        )
    if themes := "sentences" in result.get("ran", ()) and result["sentences"]["unmatched_themes"]:
        print_message(f"Themes that match no sentence: {', '.join(themes)}")
    for bank, reason in result.get("dtm", {}).get("unmodelled", {}).items():
        print_message(f"No model of its own for {bank} ({reason}); it still has a CBSIw.")
    selected_cells = result.get("grid", {}).get("chosen", {})
    for scope, cell in selected_cells.items():
        print_message("")
        print_message(
            f"Model for {scope}: K={cell['k']}, alpha={cell['alpha']:g}, beta={cell['beta']:g}, "
            f"c_v {cell['c_v']:.3f}, of {result['grid']['cells']:,} cells",
            "bold",
        )
        if "labels" in result and len(selected_cells) <= _SHOWN_SCOPES:
            _print_topics(result["labels"]["topics"][scope])
    if index := result.get("index"):
        print_message("")
        print_message(f"Latest CBSIw (vintage {index['vintage']})", "bold")
        largest = sorted(
            index["latest"], key=lambda row: -result["ingest"]["banks"][row["bank"]][0]
        )
        print_rows([row | {"month": row["month"][:7]} for row in largest[:_SHOWN_BANKS]])
        if len(largest) > _SHOWN_BANKS:
            print_message(f"... and {len(largest) - _SHOWN_BANKS} more banks in sentiment_index")
    print_message("")
    print_message(
        "Nothing was written." if result.get("dry_run") else f"Tables are in {result['warehouse']}"
    )
    if "index" in result:
        print_message(
            f"For charts: cbtext report --out report.html -w {shlex.quote(result['warehouse'])}"
        )


def _print_corpus(corpus: dict[str, Any], detailed: bool) -> None:
    causes = ", ".join(f"{n:,} {cause}" for cause, n in corpus["rejected"].items())
    rejected = f"{sum(corpus['rejected'].values()):,} rejected" + (f" ({causes})" if causes else "")
    banks = f"{len(corpus['banks'])} bank" + "s" * (len(corpus["banks"]) != 1)
    print_message(f"{corpus['documents']:,} documents kept from {banks}; {rejected}", "bold")
    if detailed:
        names = ("bank", "documents", "first", "last")
        print_rows(
            [
                dict(zip(names, [bank, *coverage], strict=True))
                for bank, coverage in corpus["banks"].items()
            ]
        )
        for source, columns in corpus["columns"].items():
            print_message(f"{source}: {columns}")
        for origins, count in corpus["origins"].items():
            print_message(f"{count:,} documents take {origins}")
        for cause, example in corpus["examples"].items():
            print_message(f"{cause}, such as {example}")


def _print_topics(topics: list[dict[str, Any]]) -> None:
    print_rows(
        [
            {
                "topic": n,
                "name": t["name"],
                "label": t["label"] + "?" * t["doubtful"],
                "terms": t["terms"],
            }
            for n, t in enumerate(topics)
        ],
        max_width=200,
    )
    if any(topic["doubtful"] for topic in topics):
        print_message(
            "? No topic that you labelled is clearly this one. Check it with: cbtext label"
        )


def describe_failure(error: BaseException) -> str:
    """Return the root-cause line of a JVM or worker traceback."""
    lines = [line.strip() for line in str(error).splitlines()]
    causes = [
        line for line in lines if re.match(r"(Caused by: |: )?[\w.$]*(Error|Exception)\b", line)
    ]
    cause = (causes[-1] if causes else f"{type(error).__name__}: {error}").removeprefix(
        "Caused by: "
    )
    return replace_control_characters(cause.lstrip(": ")[:600])
