import re
import shlex
from pathlib import Path

import pandas as pd
import pytest

from cbtext_spark import Project, UserError, demo
from tests.language_model import start_language_model
from tests.support import ROOT, read_table, write_rows

_WORRY = rf"\b(?:{'|'.join(demo.NEGATIVE_WORDS)})\b"


def label_rows(name, row_count):
    """Stand in for the person, who labels the first `row_count` rows."""
    sheet = pd.read_excel(name, dtype=str)
    sheet["label"] = (
        sheet["text"][:row_count].str.contains(_WORRY).map({True: "worry", False: "other"})
    )
    sheet.to_excel(name, index=False)


@pytest.mark.slow
def test_the_page_runs_against_a_real_server(cli, warehouse, tmp_path, monkeypatch):
    """This checks the protocol, and not the quality of so small a model's labels."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CBTEXT_API_KEY", "test-key")
    page = (ROOT / "docs/concepts.md").read_text()
    Path("concept.toml").write_text(re.search(r"(?s)```toml\n(.*?)```", page)[1])
    draw, annotate, *scoring, draw_audit, by_bank, by_year = map(
        shlex.split, re.findall(r"(?m)^    cbtext (.*)", page)
    )
    cli(*draw, "--seed", 1)
    label_rows("training.xlsx", 80)
    with start_language_model("test-key") as endpoint:
        cli(*(endpoint if word.startswith("http:") else word for word in annotate))
    sheet = pd.read_excel("training.xlsx")
    assert set(sheet["label"]) == {"worry", "other"}
    assert sheet["labelled_by"].fillna("").tolist() == [""] * 80 + ["model: local"] * 40
    for command in scoring:
        cli(*command)
    cli(*draw_audit, "--seed", 2)
    label_rows("audit.xlsx", 400)
    cli(*by_year, "--out", "years.csv")
    cli(*by_bank, "--out", "banks.csv")

    documents = read_table(warehouse, "documents")
    shares = documents["text"].str.count(_WORRY) / 20
    banks = pd.read_csv("banks.csv", index_col="bank")
    errors = banks["value"] - shares.groupby(documents["bank"]).mean()
    assert (errors.abs() < 3 * banks["std_error"]).all()
    years = pd.read_csv("years.csv")
    assert len(years) == demo.YEAR_COUNT
    assert years["value"].count() >= 3
    assert (years["value"].isna() == years["note"].notna()).all()

    project = Project(warehouse)
    with pytest.raises(UserError, match="mood was trained on"):
        project.series("mood:worry", audit="training.xlsx")
    rates = write_rows(tmp_path / "rates.csv", demo.generate_rates())
    assert "mood:worry" in cli("regress", "--rates", rates, "--measure", "mood:worry")
