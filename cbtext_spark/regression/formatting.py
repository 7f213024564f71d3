"""The regression table in journal format: a column per specification and a panel per bank."""

import re
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import pandas as pd

from cbtext_spark.regression.samples import LAST_DECISION
from cbtext_spark.regression.specifications import CUT_POINTS, TITLES, judge_forecasts

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
_TERM_TITLES = {
    LAST_DECISION: "Last decision",
    "gdp_growth": "GDP growth",
    "inflation": "Inflation",
    **{name: f"Cut point, {name.replace('|', ' to ')}" for name in CUT_POINTS},
}
FIRST_STATISTIC = "Observations"


class Panel(NamedTuple):
    bank: str
    rows: list[list[str]]  # with the header first
    notes: list[str]


def describe_model(is_monthly: bool = True, horizon: int = 1, newey_west: int | None = None) -> str:
    """Return the note below the table."""
    outcome = "next month's decision" if is_monthly else "each meeting's decision"
    if horizon > 1:
        outcome = f"the rate's direction over {horizon} {'months' if is_monthly else 'meetings'}"
    errors = "Standard errors" if newey_west is None else f"Newey-West errors ({newey_west} lags)"
    return (
        f"Ordered probit of {outcome} (cut, hold, hike). {errors} in parentheses; one, two and three "
        "stars mark p below 0.10, 0.05 and 0.01. Effects are the mean change in percentage points "
        "for one standard deviation. Forecasts are pseudo out-of-sample: the probit is refitted on "
        "earlier rows, but the texts' measures and the data's revisions are today's. Their gain is "
        "in mean log score over the baseline's, and counts at p below 0.05."
    )


def build_panels(tables: dict[str, pd.DataFrame], text_terms: Sequence[str]) -> list[Panel]:
    """Return the panels for the `estimates`, `fits`, `effects` and `forecasts` in `tables`."""
    return [
        _build_panel(
            bank, {name: rows[rows["bank"] == bank] for name, rows in tables.items()}, text_terms
        )
        for bank in sorted(set(tables["fits"]["bank"]))
    ]


def _build_panel(bank: str, tables: dict[str, pd.DataFrame], text_terms: Sequence[str]) -> Panel:
    fits = tables["fits"]
    estimates = tables["estimates"]
    effects = tables["effects"]
    names = [name for name in TITLES if name in set(fits["specification"])]
    heads = {name: f"({number}) {TITLES[name]}" for number, name in enumerate(names, 1)}
    rows = [["", *heads.values()]]

    def add_row(title: str, source: pd.DataFrame, format_cell: Callable[[Any], str]) -> None:
        cells = {row.specification: format_cell(row) for row in source.itertuples()}
        rows.append([title, *(cells.get(name, "") for name in names)])

    def rank_term(term: str) -> tuple[object, ...]:
        base = re.sub(r"_lag\d+$", "", term)
        text_rank = text_terms.index(base) if base in text_terms else len(text_terms)
        return term != LAST_DECISION, term in CUT_POINTS, text_rank, term

    for term in sorted(set(estimates["term"]), key=rank_term):
        source = estimates[estimates["term"] == term]
        has_stars = term not in CUT_POINTS
        title = _TERM_TITLES.get(term) or re.sub(r"_lag(\d+)$", r", lag \1", term)
        add_row(title, source, lambda r: f"{r.estimate:.3f}{format_stars(r.p_value) * has_stars}")  # noqa: B023
        add_row("", source, lambda r: f"({r.std_error:.3f})")
    add_row(FIRST_STATISTIC, fits, lambda r: str(r.months))
    fitted = fits.dropna(subset="log_likelihood")
    add_row("Log-likelihood", fitted, lambda r: f"{r.log_likelihood:.1f}")
    add_row("McFadden R2", fitted, lambda r: f"{r.mcfadden_r2:.3f}")
    for term in text_terms:
        for outcome in ("hike", "cut"):
            source = effects[(effects["term"] == term) & (effects["outcome"] == outcome)]
            if len(source):
                title = f"{term} on a {outcome}"
                add_row(title, source, lambda r: f"{100 * r.estimate:.1f}{format_stars(r.p_value)}")
    if len(forecasts := tables["forecasts"]):
        forecasts = forecasts.assign(gain=forecasts["log_score"] - forecasts["baseline_log_score"])
        add_row("Forecast gain", forecasts, lambda r: f"{r.gain:.3f}")
        add_row("", forecasts, lambda r: f"(p {r.p_value:.2f})")
        add_row("Forecasts", forecasts, lambda r: judge_forecasts(r.gain, r.p_value))
    dated = fitted.dropna(subset="first_date")
    notes = [
        f"Sample: {r.first_date:%B %Y} to {r.last_date:%B %Y}." for r in dated[:1].itertuples()
    ]
    notes += [
        f"{heads[row.specification]} was not fitted: {row.problem}."
        for row in fits.dropna(subset="problem").itertuples()
    ]
    return Panel(bank, rows, notes)


def format_stars(p_value: float) -> str:
    return "*" * sum(p_value < level for level in (0.1, 0.05, 0.01))


def format_tables(panels: list[Panel], note: str) -> dict[str, bytes]:
    """Return the content of the Markdown and LaTeX files, by suffix."""
    return {
        ".md": format_markdown(panels, note).encode(),
        ".tex": format_latex(panels, note).encode(),
    }


def describe_controls(names: Collection[str]) -> str:
    return f"Controls: {', '.join(sorted(names)) or 'none'}."


def format_markdown(panels: list[Panel], note: str) -> str:
    def escape_text(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|#&!])", r"\\\1", text)

    blocks = []
    for bank, rows, notes in panels:
        lines = [f"| {' | '.join(map(escape_text, row))} |" for row in rows]
        lines.insert(1, "|:--|" + "--:|" * (len(rows[0]) - 1))
        blocks += [f"**{escape_text(bank)}**", "\n".join(lines), *map(escape_text, notes)]
    return "\n\n".join([*blocks, escape_text(note)]) + "\n"


def format_latex(panels: list[Panel], note: str) -> str:
    def escape_text(text: str) -> str:
        return re.sub(r"[\\~^<>|&%$#_{}]", lambda m: _LATEX.get(m[0], f"\\{m[0]}"), text)

    def format_cell(text: str) -> str:
        if text == "no difference":  # on one line, it would widen every column
            return r"\shortstack{no \\ difference}"
        return re.sub(r"^(-?[\d.]+)(\**)$", r"$\1^{\2}$", escape_text(text)).replace("^{}", "")

    def format_head(text: str) -> str:
        parts = re.split(r"(?<=\)) |, ", escape_text(text))
        return r"\shortstack{" + r" \\ ".join(parts) + "}"

    tables = [r"% Needs \usepackage{booktabs}"]
    for bank, (header, *rows), notes in panels:
        lines = [" & ".join(map(format_cell, row)) + r" \\" for row in rows]
        lines.insert([row[0] for row in rows].index(FIRST_STATISTIC), r"\midrule")
        tables += [
            r"\begin{table}[htbp]\centering\scriptsize\setlength{\tabcolsep}{1.5pt}",
            rf"\caption{{{escape_text(bank)}}}",
            rf"\begin{{tabular}}{{l{'c' * (len(header) - 1)}}}",
            *(r"\toprule", " & ".join(map(format_head, header)) + r" \\", r"\midrule"),
            *(*lines, r"\bottomrule", r"\end{tabular}\par\smallskip"),
            escape_text(" ".join([note, *notes])),
            r"\end{table}",
        ]
    return "\n".join(tables) + "\n"
