import openpyxl
import pandas as pd
import pytest

from cbtext_spark import UserError
from cbtext_spark.io.table_writers import describe_columns, write_frame, write_table

FORMULAS = ["=1+1", "+A1", "-2+A1", "@SUM(A1)", "{=1}", "http://example.org"]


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
    assert (tmp_path / "a.xlsx").read_bytes() == before
    assert len(list(tmp_path.iterdir())) == 2


def test_a_number_among_texts_stays_a_number_in_csv(tmp_path):
    write_frame(tmp_path / "a.csv", pd.DataFrame({"cell": ["-0.25", "-1e-05", "-a"]}))
    assert pd.read_csv(tmp_path / "a.csv")["cell"].tolist() == ["-0.25", "-1e-05", "'-a"]


def test_each_stata_variable_has_its_own_label(tmp_path):
    themes = [f"supply_chain_disruptions_in_the_{sector}" for sector in ("car_trade", "chip_trade")]
    comments = {f"tone_{t}": f"Loughran-McDonald tone of the sentences on {t}" for t in themes}
    comments |= {"end": "The last day", "class": "The group", "_end": "Another"}
    rows = pd.DataFrame([range(len(comments))], columns=list(comments))
    write_table(tmp_path / "a.dta", describe_columns(rows, comments))
    with pd.read_stata(tmp_path / "a.dta", iterator=True) as reader:
        labels = reader.variable_labels()
        values = reader.read().iloc[0]
    endings = {labels[name].split()[-1]: value for name, value in values.items()}
    assert endings == {themes[0]: 0, themes[1]: 1, "day": 2, "group": 3, "Another": 4}
