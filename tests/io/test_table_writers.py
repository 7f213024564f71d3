import openpyxl
import pandas as pd
import pytest

from cbtext_spark import UserError
from cbtext_spark.io.table_writers import write_frame

FORMULAS = ["=1+1", "+A1", "-2", "@SUM(A1)", "{=1}", "http://example.org"]


def test_formulas_stay_text_and_long_text_is_not_truncated(tmp_path):
    rows = pd.DataFrame({"title": FORMULAS, "value": -1.5})
    write_frame(tmp_path / "a.xlsx", rows)
    cells = list(openpyxl.load_workbook(tmp_path / "a.xlsx").active["A"])[1:]
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (f, "s", None) for f in FORMULAS
    ]
    write_frame(tmp_path / "a.csv", rows[:4])
    assert pd.read_csv(tmp_path / "a.csv").to_numpy().tolist() == [
        [f"'{f}", -1.5] for f in FORMULAS[:4]
    ]
    before = (tmp_path / "a.xlsx").read_bytes()
    with pytest.raises(UserError, match="--columns"):
        write_frame(tmp_path / "a.xlsx", pd.DataFrame({"text": ["a" * 40_000]}))
    assert (tmp_path / "a.xlsx").read_bytes() == before and len(list(tmp_path.iterdir())) == 2
