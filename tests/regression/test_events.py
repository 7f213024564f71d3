import numpy as np
import pandas as pd
import pytest
import scipy
import statsmodels.formula.api as smf

from cbtext_spark import Project, UserError
from cbtext_spark.regression.events import regress_events


@pytest.fixture
def market(meetings_warehouse, tmp_path):
    """A file with two windows for each statement, and the rows that a regression should use."""
    rows = Project(meetings_warehouse).series("stance", kinds="statement", frequency="document")
    change = rows["value"].diff()
    noise = np.random.default_rng(0).normal(size=len(rows))
    rows = pd.DataFrame(
        {"Date": rows["period"], "change": change, "Move": 3 * change.fillna(0) + noise}
    )
    rows["Level"] = 100 * np.arange(len(rows)) + rows["Move"].cumsum()
    windows = pd.concat([rows.assign(window="statement"), rows.assign(window="minutes", Move=0)])
    windows.drop(columns="change").to_csv(tmp_path / "market.csv", index=False)
    return tmp_path / "market.csv", rows.dropna()


def test_an_event_study_equals_statsmodels(meetings_warehouse, market, cli, tmp_path):
    path, rows = market
    expected = smf.ols("Move ~ change", rows).fit(cov_type="HC1", use_t=True)
    options = ["--kind", "statement", "--rows", "window = 'statement'", "--out", tmp_path / "a.csv"]
    for column in (["move"], ["Level", "--difference"]):
        cli("event-study", path, "--column", *column, *options, "-w", meetings_warehouse)
        [actual] = pd.read_csv(tmp_path / "a.csv").itertuples()
        assert (actual.events, actual.estimate, actual.std_error, actual.p_value) == pytest.approx(
            (
                len(rows),
                expected.params["change"],
                expected.bse["change"],
                expected.pvalues["change"],
            )
        )


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ("Move", {}, "several rows for 2016-02-15.*window = 'statement'"),
        ("Level", {"rows": "window = 'minutes'"}, "is a level"),
        ("Mvoe", {}, "no column 'Mvoe'"),
        ("Move", {"rows": "window = 'statement'", "kinds": "speech"}, "0 days have both"),
    ],
)
def test_an_unusable_file_is_refused_with_its_cause(
    meetings_warehouse, market, column, options, message
):
    with pytest.raises(UserError, match=message):
        Project(meetings_warehouse).event_study(market[0], column, **options)


def test_the_p_value_of_few_events_is_from_the_t_distribution():
    change, noise = np.random.default_rng(0).normal(size=(2, 12))
    days = pd.date_range("2020-01-01", periods=12)
    result = regress_events(pd.DataFrame({"change": change, "move": change + noise}, days))
    statistic = abs(result["estimate"] / result["std_error"])
    assert result["p_value"] == pytest.approx(2 * scipy.stats.t.sf(statistic, df=10))


def test_controls_equal_statsmodels_and_appear_in_the_tables(
    meetings_warehouse, market, cli, tmp_path
):
    path, rows = market
    rows = rows.assign(oil=np.random.default_rng(1).normal(size=len(rows)))[1:]  # a day has none
    rows[["Date", "oil"]].to_csv(tmp_path / "oil.csv", index=False)
    expected = smf.ols("Move ~ change + oil + Level", rows).fit(cov_type="HC1", use_t=True)
    options = {"kinds": "statement", "rows": "window = 'statement'", "out": tmp_path / "table"}
    results = Project(meetings_warehouse).event_study(
        path, "Move", controls=[tmp_path / "oil.csv", "Level"], **options
    )
    actual = results[["events", "estimate", "std_error", "oil_estimate", "level_p_value"]].iloc[0]
    assert actual.tolist() == pytest.approx(
        [
            len(rows),
            expected.params["change"],
            expected.bse["change"],
            expected.params["oil"],
            expected.pvalues["Level"],
        ]
    )
    for name in ("table.md", "table.tex"):
        text = (tmp_path / name).read_text()
        assert f"{expected.params['oil']:.3f}" in text
        assert "Documents: statement. Controls: level, oil." in text
