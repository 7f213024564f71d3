import numpy as np
import pandas as pd
import pytest
from statsmodels.miscmodels.ordinal_model import OrderedModel

from cbtext_spark import Project, demo
from cbtext_spark.regression.probit import fit_probit
from tests.support import hash_files, read_table, write_rows

BANK = demo.BANKS[0]


def test_regress(warehouse, tmp_path, cli):
    rates = pd.DataFrame(demo.generate_rates()).astype({"rate": float})
    is_other_bank = rates["bank"] != BANK
    rates.loc[is_other_bank, "rate"] = rates["rate"][is_other_bank].cummin()
    pd.concat([rates, rates[is_other_bank].assign(bank="Fed")]).to_csv(
        tmp_path / "rates.csv", index=False
    )
    output = cli(
        "regress", "-w", warehouse, "--rates", tmp_path / "rates.csv", "--out", tmp_path / "table"
    )
    assert "no hikes in the sample" in output
    assert "Left out with no documents: 1" in output
    estimates = read_table(warehouse, "regression")
    assert set(estimates["bank"]) == {BANK}
    decisions = np.sign(rates["rate"][~is_other_bank].diff()).to_numpy()
    tone = (
        read_table(warehouse, "sentiment_index")
        .query("bank == @BANK and series == 'CBSIw'")["value"]
        .to_numpy()
    )
    index = read_table(warehouse, "sentiment_index").query("bank == @BANK and series == 'MON_POL'")
    is_common = index["value"].notna().to_numpy()[1:-1]  # every column has MON_POL's months
    regressors = np.c_[decisions[1:-1], tone[1:-1]][is_common]
    expected = fit_probit(decisions[2:][is_common], regressors).estimates[1]
    assert set(read_table(warehouse, "regression_fits").query("bank == @BANK")["months"]) == {
        sum(is_common)
    }
    actual = estimates.set_index(["specification", "term"])["estimate"]["cbsiw", "CBSIw"]
    assert actual == pytest.approx(expected)
    assert actual > 0
    effects = (
        read_table(warehouse, "marginal_effects")
        .groupby(["specification", "term"])["estimate"]
        .sum()
    )
    np.testing.assert_allclose(effects, 0, atol=1e-9)
    assert rf"${actual:.3f}" in (tmp_path / "table.tex").read_text()
    for text in (
        "Cut point, hold to hike",
        "Log-likelihood",
        "CBSIw on a hike",
        "Sample: ",
    ):
        assert text in (tmp_path / "table.md").read_text()


def test_macro_series_and_excluded_periods_through_the_api(warehouse, tmp_path, cli):
    rng = np.random.default_rng(0)
    months = pd.date_range("2014-01-01", "2021-12-01", freq="MS")
    macro = pd.DataFrame(
        {name: 100 + rng.random(len(months)).cumsum() for name in ("cpi", "ip", "gdp")}
    )
    macro.assign(bank=BANK, date=months).to_csv(macro_path := tmp_path / "macro.csv", index=False)
    rates = write_rows(tmp_path / "rates.csv", demo.generate_rates())
    cli(
        "regress",
        "-w",
        warehouse,
        "--rates",
        rates,
        "--macro",
        macro_path,
        "--exclude",
        f"{BANK}:2017-01:2017-12",
    )
    fits = read_table(warehouse, "regression_fits").set_index(["bank", "specification"])
    candidates = fits[["months", "without_index", "without_macro"]].sum(axis=1)
    assert (candidates[BANK, "cbsiw_macro"], candidates[demo.BANKS[1], "cbsiw"]) == (70 - 12, 70)
    assert f"Excluded: {BANK}, 2017-01 to 2017-12." in (warehouse / "regression.md").read_text()
    estimates = Project(warehouse).regress(
        str(rates), macro_path, out=str(tmp_path / "table"), robustness=True, seeds=1
    )
    headlines = (
        read_table(warehouse, "regression_robustness")
        .query("is_headline")
        .dropna(subset="estimate")
    )
    key = ["bank", "specification", "term"]
    pairs = headlines.merge(read_table(warehouse, "regression"), on=key).merge(
        read_table(warehouse, "regression_fits"), on=key[:2]
    )
    assert len(pairs) == len(headlines) == 6
    np.testing.assert_allclose(pairs["estimate_x"], pairs["estimate_y"])
    assert (pairs["observations"] == pairs["months"]).all()
    curve = (tmp_path / "table-curve.svg").read_text()
    assert "Macro terms: yes" in curve
    assert "_macro" not in curve
    assert estimates.where("term = 'inflation'").count() == 2
    assert "Inflation" in (tmp_path / "table.md").read_text()


def test_an_own_series_with_controls_lags_and_newey_west_equals_statsmodels(
    warehouse, tmp_path, cli
):
    rng = np.random.default_rng(0)
    months = pd.date_range("2016-01-01", "2021-12-01", freq="MS")
    controls = pd.DataFrame({"Date": months, "Oil price": rng.normal(size=72)})
    controls.to_csv(tmp_path / "controls.csv", sep=";", decimal=",", index=False)
    rates = pd.DataFrame(demo.generate_rates()).query("bank == @BANK")
    rates.to_csv(tmp_path / "rates.csv", index=False)
    options = [
        "--measure",
        "tone",
        "--lags",
        1,
        "--horizon",
        2,
        "--newey-west",
        3,
        "--kind",
        "speech",
    ]
    files = ["--rates", tmp_path / "rates.csv", "--controls", tmp_path / "controls.csv"]
    assert "Newey-West errors (3 lags)" in cli("regress", "-w", warehouse, *files, *options)
    note = (warehouse / "regression.md").read_text()
    assert r"Documents: speech. Excluded: no period. Controls: oil\_price." in note
    assert "pseudo out-of-sample" in note
    alone = read_table(warehouse, "regression").query("specification == 'series_no_lag'")
    assert set(alone["term"]) == {"tone", "tone_lag1", "cut|hold", "hold|hike"}

    rate = rates["rate"].astype(float)
    tone = Project(warehouse).series("tone", banks=BANK)["value"]
    columns = {"last_decision": np.sign(rate.diff()), "tone": tone, "tone_lag1": tone.shift()}
    rows = (
        pd.DataFrame(columns)
        .assign(oil_price=controls["Oil price"], y=np.sign(rate.shift(-2) - rate))
        .dropna()
    )
    expected = OrderedModel(rows.pop("y"), rows, distr="probit").fit(
        method="newton", disp=False, cov_type="HAC", cov_kwds={"maxlags": 3}
    )
    actual = (
        read_table(warehouse, "regression").query("specification == 'series'").set_index("term")
    )
    np.testing.assert_allclose(actual["estimate"][list(rows)], expected.params[:4], rtol=1e-4)
    np.testing.assert_allclose(actual["std_error"][list(rows)], expected.bse[:4], rtol=1e-3)
    plain = OrderedModel(expected.model.endog, rows, distr="probit").fit(
        method="newton", disp=False
    )
    assert not np.allclose(plain.bse[:4], expected.bse[:4], rtol=0.02)


def test_a_planted_effect_holds_in_nearly_every_variant(warehouse, tmp_path, cli):
    index = read_table(warehouse, "sentiment_index").query("bank == @BANK and series == 'MON_POL'")
    signal = index["value"].ffill().bfill().to_numpy()
    latent = (signal - signal.mean()) / signal.std() + np.random.default_rng(0).normal(
        0, 0.7, len(signal)
    )
    rate = 5 + 0.25 * np.r_[0, np.cumsum(np.digitize(latent, [-0.6, 0.6]) - 1)[:-1]]
    pd.DataFrame({"bank": BANK, "date": index["month"], "rate": rate}).to_csv(
        path := tmp_path / "rates.csv", index=False
    )
    published = {
        name: hash_files(warehouse / name) for name in ("sentiment_index", "topics", "grid")
    }
    output = cli(
        "regress",
        "-w",
        warehouse,
        "--rates",
        path,
        "--robustness",
        "--seeds",
        2,
        "--out",
        tmp_path / "t",
    )
    assert published == {name: hash_files(warehouse / name) for name in published}

    variants = read_table(warehouse, "regression_robustness").query("term == 'MON_POL'")
    assert variants["variant"].is_unique
    assert len(variants) == 2 * 2 * variants["k"].nunique() >= 16
    count = ((variants["estimate"] > 0) & (variants["p_value"] < 0.05)).sum()
    assert count >= 0.9 * len(variants)
    assert f"significantly so at 5% in {count} " in output
    # The variant with the warehouse's own choices is the published table's column.
    selected = read_table(warehouse, "grid").query("selected").iloc[0]
    estimate = variants.query(f"k == {selected.k} and seed == {selected.seed} and negation")[
        "estimate"
    ]
    table = read_table(warehouse, "regression").set_index(["specification", "term"])["estimate"]
    assert estimate.item() == pytest.approx(table["mon_pol", "MON_POL"])
    bands = read_table(warehouse, "index_bands").merge(
        index.dropna(subset="value"), on=["bank", "series", "month"]
    )
    assert len(bands) > 30
    assert bands["value"].between(bands["low"] - 1e-9, bands["high"] + 1e-9).mean() > 0.9
    assert f"{BANK}: MON_POL" in (tmp_path / "t-curve.svg").read_text()
