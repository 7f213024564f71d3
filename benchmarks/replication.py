"""python -m benchmarks.replication: writes docs/replication.md, our figures beside the paper's."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from benchmarks.setup import CORPUS, DATA, ROOT, WORK_DIRECTORY, read_table
from cbtext_spark.api import SummaryProject
from cbtext_spark.text.banks import BankRegistry


class Published(NamedTuple):
    """Figures from the paper's text."""

    documents: str
    terms: str
    policy_share: str
    correlation: str
    hike_effect: str
    is_significant: str


PAPER = {
    "Fed": Published("1,505", "8,075", "46%", "0.61", "3%", "yes"),
    "ECB": Published("2,306", "8,363", "58%", "0.76", "5%", "yes"),
    "BoE": Published("1,319", "8,972", "60%", "0.52", "5%", "yes"),
    "BoC": Published("1,007", "4,267", "65%", "0.86", "1%", "no"),
}
SETTINGS = {"input.since": "2000-01-01", "input.until": "2021-04-30", "input.banks": list(PAPER)}
PAGE = """# Replication

Made by `python -m benchmarks.replication`: the `paper` preset on four banks' speeches and releases from January
2000 to April 2021, with all {cells:,} cells for each bank and unaided labels. The paper is [Priola, Molino,
Tizzanini and Zicchino (2022)](method.md); its figures are those in its text, since our copy lacks its tables.

**Our documents are not the paper's.** They come from other collections of the same banks, and include minutes,
statements and press conferences. The paper's authors labelled their topics themselves. Nothing was tuned to close
the gaps.

| Ours (the paper's) | Fed | ECB | Bank of England | Bank of Canada |
|---|---|---|---|---|
{rows}

## Do the results hold?

Over seeds, neighbouring values of K, kinds of document, both samples, and negation on and off:

{findings}

## Our estimates

{tables}"""


def compare_bank(warehouse: Path, bank: str, paper: Published) -> dict[str, str]:
    def read_rows(table: str) -> pd.DataFrame:
        rows = read_table(warehouse, table)
        return rows[rows["bank" if "bank" in rows else "scope"] == bank]

    cell = read_rows("grid").query("selected").iloc[0]
    effects = read_rows("marginal_effects").set_index(["specification", "term", "outcome"])[
        "estimate"
    ]
    p_values = read_rows("regression").set_index(["specification", "term"])["p_value"]
    forecast = read_rows("forecast_tests").set_index("specification").loc["mon_pol"]
    correlation = read_rows("rate_correlations").set_index("series")["correlation"]["filtered"]
    labels = read_rows("index_documents")["label"]
    p_value = p_values["mon_pol", "MON_POL"]
    return {
        "Documents": f"{len(labels):,} ({paper.documents})",
        "Terms": f"{len(read_rows('vocabulary')):,} ({paper.terms})",
        "Selected K, alpha, beta": f"{cell['k']}, {cell['alpha']}, {cell['beta']}",
        "Documents labelled MON_POL": f"{labels.eq('MON_POL').mean():.0%} ({paper.policy_share})",
        "Filtered index against the rate": f"{correlation:.2f} ({paper.correlation})",
        "One SD of MON_POL on a hike": f"{effects['mon_pol', 'MON_POL', 'hike']:.1%} ({paper.hike_effect})",
        "MON_POL significant at 5%": f"{'yes' if p_value < 0.05 else 'no'}, p {p_value:.3f} ({paper.is_significant})",
        "p of CBSIw": f"{p_values['cbsiw', 'CBSIw']:.3f}",
        "Forecasts with MON_POL, against the baseline": "{verdict}, p {p_value:.2f}".format(
            **forecast
        ),
    }


def main() -> None:
    project = SummaryProject(warehouse := WORK_DIRECTORY / "replication", "paper", SETTINGS)
    summary = project.run([CORPUS, DATA / "speeches"], replace=True)
    rates = DATA / "macro/policy_rates.csv"
    findings = project.regress(rates, robustness=True, seeds=3)["findings"]
    project.regress(rates, DATA / "macro/macro.csv")
    names = BankRegistry().canonicalize_name
    columns = pd.DataFrame(
        {alias: compare_bank(warehouse, names(alias), paper) for alias, paper in PAPER.items()}
    )
    page = PAGE.format(
        cells=summary["grid"]["cells"],
        rows="\n".join(f"| {name} | {' | '.join(row)} |" for name, row in columns.iterrows()),
        findings="\n".join(f"- {finding}" for finding in sorted(findings)),
        tables=(warehouse / "regression.md").read_text(),
    )
    (ROOT / "docs" / "replication.md").write_text(page)


if __name__ == "__main__":
    main()
