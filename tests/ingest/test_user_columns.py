import json

import pandas as pd

from cbtext_spark import demo
from cbtext_spark.ingest.user_columns import parse_user_columns
from tests.support import open_project, read_table


def test_every_format_keeps_the_same_columns(spark, tmp_path):
    rows = pd.DataFrame(demo.generate_speeches()[:6]).assign(
        **{"Is Voter": True, "age": 50.0, "Country": "AR", "Label": "007", "empty": float("nan")}
    )
    rows["original"] = "x" * 1001
    (inputs := tmp_path / "inputs").mkdir()
    rows[:2].to_csv(inputs / "a.csv")
    rows[2:4].to_parquet(inputs / "b.parquet")
    rows[4:].to_excel(inputs / "c.xlsx", index=False)
    open_project(tmp_path / "warehouse").ingest(inputs)
    stored = read_table(tmp_path / "warehouse", "documents")["user_columns"]
    expected = {"age": "50", "country": "AR", "is_voter": "true", "user_label": "007"}
    assert list(map(json.loads, stored)) == [expected] * 6
    assert parse_user_columns(stored).iloc[0].tolist() == [50, "AR", True, "007"]
