import json

import pandas as pd
import pytest

from cbtext_spark import Project, UserError, demo
from cbtext_spark.ingest.column_types import choose_type
from tests.support import open_project, read_table, write_rows

ORIGINAL = "Une ligne.\n" * 1000 + "Fin."


def test_every_format_keeps_the_same_columns(spark, tmp_path):
    rows = pd.DataFrame(demo.generate_speeches()[:6]).assign(
        **{"Is Voter": True, "age": 50.0, "Country": "AR", "Label": "007", "empty": float("nan")}
    )
    rows["original"] = ORIGINAL
    (inputs := tmp_path / "inputs").mkdir()
    rows[:2].to_csv(inputs / "a.csv")
    rows[2:4].to_parquet(inputs / "b.parquet")
    rows[4:].to_excel(inputs / "c.xlsx", index=False)
    project = open_project(tmp_path / "warehouse")
    project.ingest(inputs)
    stored = read_table(tmp_path / "warehouse", "documents")["user_columns"]
    expected = {"age": "50", "country": "AR", "is_voter": "true", "user_label": "007"}
    assert list(map(json.loads, stored)) == [expected | {"original": ORIGINAL}] * 6
    [row] = project.show("documents", columns="age,country,is_voter,user_label,original", limit=1)
    assert list(row.values()) == [50, "AR", True, "007", ORIGINAL]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["9", "10", "-3", "NA"], "bigint"),
        (["0.5", "1e-05", "1.0E-5", "2.50", "-.25", "3"], "double"),
        (["1.1", "1.10"], "string"),
        (["007", "12"], "string"),
        (["1234567890123456"], "string"),
        (["true", "false", "n/a"], "boolean"),
        (["NA", "ZA"], "string"),
    ],
)
def test_a_type_keeps_different_values_apart(values, expected):
    assert choose_type(values) == expected


@pytest.fixture(scope="module")
def typed_warehouse(spark, tmp_path_factory):
    directory = tmp_path_factory.mktemp("typed")
    rows = pd.DataFrame(demo.generate_speeches()[:4]).assign(
        votes=["2", "9", "10", "NA"], code=["1.1", "1.10"] * 2, shock=["-0.25", "1e-05", "1", "2"]
    )
    rows.assign(original=ORIGINAL).to_csv(directory / "a.csv")
    open_project(directory / "warehouse").ingest(directory / "a.csv")
    open_project(directory / "warehouse").sentences()
    return directory / "warehouse"


def test_every_command_uses_the_same_type(typed_warehouse, tmp_path):
    project = open_project(typed_warehouse)
    for where in ("votes > 9", "votes > '9'", '"votes" > 9'):
        assert project.show("documents", where=where, columns="votes") == [{"votes": 10}]
        assert project.series(where=where, by="votes")["votes"].tolist() == [10]
        assert project.export("dataset", tmp_path / "a.parquet", where=where) == 1
    assert Project(typed_warehouse).table("documents").where("votes > 9").count() == 1
    assert sorted(project.series(by="code", frequency="all")["code"]) == ["1.1", "1.10"]
    for name in ("documents", "dataset"):
        project.export(name, tmp_path / "a.csv", columns="shock")
        assert sorted(pd.read_csv(tmp_path / "a.csv")["shock"]) == [-0.25, 1e-05, 1, 2]


def test_the_dataset_has_a_second_text_only_on_request(typed_warehouse, tmp_path):
    open_project(typed_warehouse).export("dataset", tmp_path / "a.parquet")
    assert "original" not in pd.read_parquet(tmp_path / "a.parquet")
    open_project(typed_warehouse).export("dataset", tmp_path / "a.parquet", columns="original")
    assert set(pd.read_parquet(tmp_path / "a.parquet")["original"]) == {ORIGINAL}


def test_columns_are_shown_up_to_their_limit(spark, tmp_path):
    def write_wide_table(column_count):
        columns = {f"x{number}": number for number in range(column_count)}
        return write_rows(tmp_path / "a.csv", [r | columns for r in demo.generate_speeches()[:118]])

    project = open_project(tmp_path / "warehouse")
    with pytest.raises(UserError, match="over 1,000 columns"):
        project.ingest(write_wide_table(1001))
    project.ingest(write_wide_table(1000))
    rows = project.show("documents", limit=200)
    assert [row["x999"] for row in rows] == [999] * 118
