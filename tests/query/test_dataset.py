import pandas as pd
import pytest

from cbtext_spark import UserError
from tests.support import open_project


def test_stata_has_labels_and_excel_has_a_codebook(meetings_warehouse, tmp_path):
    project = open_project(meetings_warehouse)
    assert project.export("dataset", tmp_path / "a.dta", where="voter = 'no' and stance < 2") == 24
    with pd.read_stata(tmp_path / "a.dta", iterator=True) as reader:
        labels = reader.variable_labels()
        rows = reader.read()
    assert "hawkish" in labels["stance"]
    assert all(labels.values())
    expected = project.series("stance", speakers="Member A", frequency="document")
    assert rows["stance"].tolist() == pytest.approx(expected["value"].tolist())
    project.export("dataset", tmp_path / "a.xlsx")
    data, codebook = pd.read_excel(tmp_path / "a.xlsx", sheet_name=None).values()
    assert codebook["variable"].tolist() == list(data)
    assert len(data) == 96


def test_tables_take_filters_and_the_inputs_columns(
    meetings_warehouse, demo_warehouse, tmp_path, cli
):
    project = open_project(meetings_warehouse)
    assert (
        project.export("documents", tmp_path / "a.csv", where="voter = 'yes'", since="2021-01-01")
        == 8
    )
    assert "no rows" in cli("show", "documents", "--where", "voter = 'x'", "-w", meetings_warehouse)
    project = open_project(demo_warehouse)
    rows = project.show("sentiment_index", banks="bank of arcadia", until="2016-01-31")
    assert {(row["bank"], str(row["month"])) for row in rows} == {("Bank of Arcadia", "2016-01-01")}
    with pytest.raises(UserError, match="--bank cannot apply"):
        project.show("topics", banks="Bank of Arcadia")
