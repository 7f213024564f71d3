import subprocess

import numpy as np
import pandas as pd
import pytest

from cbtext_spark.regression import formatting, tables
from cbtext_spark.regression.specifications import regress_bank
from tests.regression.designs import build_design
from tests.support import find_program


@pytest.mark.integration
def test_the_table_states_the_forecasts_direction_and_compiles(tmp_path):
    rng = np.random.default_rng(0)
    names = ["MON_POL", "CBSIw", "gdp_growth", "inflation"]
    rows = pd.DataFrame(
        rng.normal(size=(96, 4)), pd.date_range("2000-01-01", periods=96, freq="MS"), names
    )
    rows["next_decision"] = np.digitize(rows["MON_POL"] + rng.normal(0, 0.7, 96), [-0.5, 0.5]) - 1
    rows["last_decision"] = rng.integers(-1, 2, 96)
    parts = regress_bank(build_design({}, has_macro=True), "A", rows, names[:2])
    parts = {
        name: pd.DataFrame(part).assign(bank=r"Bank of R&D_1 100% {\input} Côte")
        for name, part in parts.items()
    }
    parts["fits"] = parts["fits"].reindex(columns=tables.REGRESSION_FITS.names)
    [panel] = formatting.build_panels(parts, names[:2])
    cells = {row[0]: dict(zip(panel.rows[0], row, strict=True)) for row in panel.rows}
    verdicts = parts["forecasts"].set_index("specification")["verdict"]
    assert cells["Forecasts"]["(2) MON_POL"] == verdicts["mon_pol"] == "better"
    assert cells["Forecasts"]["(5) CBSIw, macro"] == verdicts["cbsiw_macro"] == "no difference"
    scores = parts["forecasts"].set_index("specification").loc["cbsiw_macro"]
    gain = scores["log_score"] - scores["baseline_log_score"]
    assert cells["Forecast gain"]["(5) CBSIw, macro"] == f"{gain:.3f}"

    table = formatting.format_latex([panel], formatting.describe_model())
    preamble = r"\documentclass{article}\usepackage[margin=1in]{geometry}\usepackage{booktabs}"
    (tmp_path / "paper.tex").write_text(f"{preamble}\\begin{{document}}\n{table}\\end{{document}}")
    command = [find_program("pdflatex"), "-interaction=nonstopmode", "-halt-on-error", "paper.tex"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout
    assert "Overfull" not in result.stdout
