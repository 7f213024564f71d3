"""python -m benchmarks.validation: writes docs/validation.md, the measures against outside data."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import statsmodels.formula.api as smf
from scipy.stats import pearsonr

from benchmarks.setup import CORPUS, DATA, ROOT, WORK_DIRECTORY, read_table
from benchmarks.stance import evaluate_landmarks
from cbtext_spark.api import SummaryProject
from cbtext_spark.regression.events import regress_events
from cbtext_spark.text.speakers import parse_name

BANKS = ("Fed", "ECB", "BoE", "BoC")
MEASURES = ("tone", "stance")
MARKETS = DATA / "markets"
WAREHOUSE = WORK_DIRECTORY / "validation"
# The bank, the kind of document, the file, its column, its rows, and whether it is a level.
EVENTS = (
    ("Fed", "statement", "fed_usmpd.csv", "UST2Y", "window = 'statement'", False),
    ("Fed", "minutes", "fed_usmpd.csv", "UST2Y", "window = 'minutes'", False),
    ("Fed", "press_conference", "fed_usmpd.csv", "UST2Y", "window = 'press_conference'", False),
    ("ECB", "press_conference", "ecb_ea_mpd.csv", "DE2Y", "window = 'press_conference'", False),
    ("BoC", "statement", "yields_2y.csv", "yield_2y", "country = 'CA'", True),
    ("Fed", "speech", "yields_2y.csv", "yield_2y", "country = 'US'", True),
)
PAGE = """# Validation

Made by `python -m benchmarks.validation`, with the default settings. Each check is listed whatever its result;
**bold** marks p below 0.05, with no correction for the number of tests. Tone is a word list, and stance
the [built-in model](stance-model.md). Neither was fitted to these outcomes, but the model was trained on sentences of
most of these documents.

## Against a published hawkishness index

Correlations with the RoBERTa scores of Shah, Paturi and Chava (2023), by document.

{0}

## Later rate changes, out of sample

An ordered probit of the rate's direction over the next three months, refitted each year on earlier months only.
Each cell is the gain in mean log score from adding the measure to the last decision; below zero, it forecasts worse.

{1}

## Market moves

The move in the two-year yield, in basis points, for one standard deviation of the change in the measure since the
bank's previous document of that kind, with HC1 errors. The windows are from the San Francisco Fed's event database,
Altavilla et al. (2019) and the ECB's EA-EMPD. Rows marked daily use the whole day's change.

{2}

## FOMC dissenters' own speeches

The measure of a member's speeches in the 90 days before a dissent, less the mean of other members' speeches in
those days. Errors are clustered by member. The dissents are from Thornton and Wheelock (2014), as continued by the
St. Louis Fed.

{3}

## Landmarks

The directions are those that history gave each text, and were model-labelled before any score was seen.
A score is right if it has that sign.

{4}
"""


def format_table(rows: list[dict[str, object]]) -> str:
    lines = [list(rows[0]), ["---"] * len(rows[0]), *(row.values() for row in rows)]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def format_result(value: float, p_value: float, digits: int = 2) -> str:
    text = f"{value:.{digits}f} (p {p_value:.3f})"
    return f"**{text}**" if p_value < 0.05 else text


def compare_with_index(documents: pd.DataFrame) -> Iterator[dict[str, object]]:
    published = pd.read_csv(MARKETS / "trillion_dollar_words.csv", parse_dates=["date"])
    board = documents[documents["bank"].str.startswith("Board of Governors")]
    key = ["date", "kind"]  # a day with two speeches cannot be matched
    rows = board.drop_duplicates(key, keep=False).merge(
        published.drop_duplicates(key, keep=False), on=key
    )
    for kind, part in rows.dropna(subset=["hawkishness", *MEASURES]).groupby("kind"):
        results = {m: format_result(*pearsonr(part[m], part["hawkishness"])) for m in MEASURES}
        yield {"Fed documents": kind.replace("_", " "), "Count": len(part)} | results


def forecast_rates(project: SummaryProject) -> list[dict[str, object]]:
    rows: dict[str, dict[str, object]] = {}
    for measure in MEASURES:
        project.regress(DATA / "macro/policy_rates.csv", measure=measure, horizon=3, banks=BANKS)
        for row in (
            read_table(WAREHOUSE, "forecast_tests").query("specification == 'series'").itertuples()
        ):
            result = format_result(row.log_score - row.baseline_log_score, row.p_value, 3)
            rows.setdefault(row.bank, {"Bank": row.bank, "Months": row.months})[measure] = result
    return list(rows.values())


def study_markets(project: SummaryProject, documents: pd.DataFrame) -> Iterator[dict[str, object]]:
    def format_row(name: str, results: pd.DataFrame, scale: float) -> dict[str, object]:
        cells = {
            r.term: format_result(scale * r.effect_of_sd, r.p_value) for r in results.itertuples()
        }
        return {"Event": name, "Days": results["events"].max()} | cells

    for bank, kind, file, column, rows, is_level in EVENTS:
        options = {"banks": bank, "kinds": kind, "rows": rows, "difference": is_level}
        results = project.event_study(MARKETS / file, column, measure=MEASURES, **options)
        name = f"{bank} {kind.replace('_', ' ')}{', daily' * is_level}"
        yield format_row(name, results, 1 if bank == "ECB" else 100)
    # A day can have several speeches, so these windows are joined by document.
    windows = pd.read_csv(MARKETS / "ecb_speech_windows.csv").query("eligible == 1")
    moves = windows.dropna(subset=["doc_id", "yield2y"]).groupby("doc_id")["yield2y"].mean()
    speeches = documents.query("bank == 'European Central Bank' and kind == 'speech'").set_index(
        "date"
    )
    results = []
    for measure in MEASURES:
        events = pd.DataFrame(
            {"change": speeches[measure].diff(), "move": speeches["source_id"].map(moves)}
        )
        results.append(regress_events(events.dropna()) | {"term": measure})
    yield format_row("ECB speech, its own window", pd.DataFrame(results), 1)


def compare_dissenters(documents: pd.DataFrame) -> Iterator[dict[str, object]]:
    meetings = pd.read_csv(MARKETS / "fomc_dissents.csv", parse_dates=["date"])
    speeches = documents.query("bank.str.contains('Federal Reserve') and kind == 'speech'").dropna(
        subset="speaker"
    )
    surnames = speeches["speaker"].map(lambda speaker: parse_name(speaker).surname)
    for direction in ("tighter", "easier"):
        names = (
            meetings.set_index("date")[f"dissenters_{direction}"].dropna().str.split(",").explode()
        )
        gaps = []
        for date, name in names.items():
            is_recent = (date - speeches["date"]).dt.days.between(1, 90)
            is_own = surnames == parse_name(name).surname
            dissenter, others = (
                speeches[is_recent & mask][list(MEASURES)].mean() for mask in (is_own, ~is_own)
            )
            gaps.append({"member": name.strip(), **(dissenter - others)})
        rows = pd.DataFrame(gaps).dropna()
        options = {
            "cov_type": "cluster",
            "cov_kwds": {"groups": np.unique(rows["member"], return_inverse=True)[1]},
        }
        fits = {
            measure: smf.ols(f"{measure} ~ 1", rows).fit(use_t=True, **options)
            for measure in MEASURES
        }
        results = {
            m: format_result(fit.params.iloc[0], fit.pvalues.iloc[0], 3) for m, fit in fits.items()
        }
        yield {
            "Dissent for": f"{direction} policy",
            "Dissents": len(rows),
            "Members": rows["member"].nunique(),
        } | results


def list_landmarks() -> Iterator[dict[str, object]]:
    verdicts = {True: "right", False: "**wrong**", None: "not in the data"}
    for row in evaluate_landmarks():
        yield {
            "Date": row["date"],
            "Bank": row["bank"],
            "Text": row["event"],
            "Direction": row["direction"],
            "Stance": "" if row["stance"] is None else f"{row['stance']:+.2f}",
            "Result": verdicts[row["is_right"]],
        }


def main() -> None:
    project = SummaryProject(WAREHOUSE, settings={"topics.engine": "fanout"})
    speeches = (DATA / "speeches").glob("*.parquet")
    project.run(
        sorted(p for p in (*CORPUS.glob("*.parquet"), *speeches) if p.stem != "other_banks")
    )
    project.export("dataset", WAREHOUSE.with_suffix(".parquet"))
    documents = pd.read_parquet(WAREHOUSE.with_suffix(".parquet")).astype({"date": "M8[us]"})
    documents = documents.merge(
        read_table(WAREHOUSE, "documents", ["doc_id", "source_id"]), on="doc_id"
    )
    tables = (
        compare_with_index(documents),
        forecast_rates(project),
        study_markets(project, documents),
        compare_dissenters(documents),
        list_landmarks(),
    )
    (ROOT / "docs" / "validation.md").write_text(
        PAGE.format(*(format_table(list(rows)) for rows in tables))
    )


if __name__ == "__main__":
    main()
