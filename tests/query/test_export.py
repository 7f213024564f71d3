import json

import pandas as pd
import pytest

from cbtext_spark import Project, UserError
from tests.support import assert_frames_equal, read_table

READERS = {
    "csv": pd.read_csv,
    "parquet": pd.read_parquet,
    "xlsx": pd.read_excel,
    "dta": pd.read_stata,
}


@pytest.mark.parametrize("suffix", READERS)
def test_exported_file_equals_the_table(demo_warehouse, tmp_path, suffix):
    for name in ("sentiment_index", "grid", "runs"):
        assert Project(demo_warehouse).export(name, tmp_path / f"{name}.{suffix}") == len(
            read_table(demo_warehouse, name)
        )
    expected = read_table(demo_warehouse, "sentiment_index")
    actual = READERS[suffix](tmp_path / f"sentiment_index.{suffix}")
    actual["month"] = pd.to_datetime(actual["month"]).dt.date
    assert_frames_equal(expected, actual, check_dtype=False, ignore=("model_id", "made_by"))
    terms = READERS[suffix](tmp_path / f"grid.{suffix}")["top_terms"][0]
    assert list((terms if suffix == "parquet" else json.loads(terms))[0]) == list(
        read_table(demo_warehouse, "grid")["top_terms"][0][0]
    )


def test_no_rows_replace_a_file_only_on_request(demo_warehouse, tmp_path):
    project = Project(demo_warehouse)
    project.export("grid", tmp_path / "a.csv")
    with pytest.raises(UserError, match="--allow-empty"):
        project.export("grid", tmp_path / "a.csv", where="k > 99")
    assert len(pd.read_csv(tmp_path / "a.csv")) == 3
    assert project.export("grid", tmp_path / "a.csv", where="k > 99", allow_empty=True) == 0


def test_a_series_in_stata_has_labels(meetings_warehouse, tmp_path):
    Project(meetings_warehouse).series(by="bank,voter", out=tmp_path / "a.dta")
    with pd.read_stata(tmp_path / "a.dta", iterator=True) as reader:
        assert all(reader.variable_labels().values())
