import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from cbtext_spark import UserError, demo
from cbtext_spark.regression.share_effects import estimate_effects
from tests.support import open_project, read_table


@pytest.fixture(scope="module")
def shares(demo_warehouse):
    names = ("document_topics", "topic_labels", "documents")
    rows, labels, documents = (read_table(demo_warehouse, n).drop(columns="made_by") for n in names)
    rows = rows.merge(labels).merge(documents)
    return rows.assign(year=pd.to_datetime(rows["date"]).dt.year)


def test_a_number_a_name_and_a_label_give_the_mean_share(demo_warehouse, shares):
    project = open_project(demo_warehouse)
    rows = shares.query("label == 'CLIMATE'")
    [topic] = set(rows["topic"])
    name = read_table(demo_warehouse, "topics")["name"][topic]
    assert set(name.split(" / ")) < set(" ".join(demo.SUBJECTS.values()).split())
    expected = rows.groupby(["bank", "year"])["share"].agg(["mean", "sem"])
    for key in (topic, name, "climate"):
        series = project.series("topic_share", topic=key, frequency="year")
        np.testing.assert_allclose(series[["value", "std_error"]], expected)
    assert set(project.series("topic_share", topic=0)["topic"].str[:3]) == {"0: "}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs --topic"),
        ({"topic": 99}, "No topic has"),
        ({"topic": 0, "theme": "inflation"}, "takes no --theme"),
        ({"topic": 0, "measure": "tone"}, "goes with --measure topic_share"),
    ],
)
def test_options_that_do_not_apply_are_refused(demo_warehouse, options, message):
    with pytest.raises(UserError, match=message):
        open_project(demo_warehouse).series(**{"measure": "topic_share"} | options)


def test_the_dataset_has_the_shares(demo_warehouse, shares, tmp_path):
    open_project(demo_warehouse).export("dataset", tmp_path / "a.parquet")
    actual = pd.read_parquet(tmp_path / "a.parquet").set_index("doc_id")["topic_share_1"]
    expected = shares.query("topic == 1").set_index("doc_id")["share"]
    np.testing.assert_allclose(actual[expected.index], expected)


def test_planted_topics_are_stable_over_seeds(demo_warehouse):
    assert read_table(demo_warehouse, "topics")["stability"].between(0.7, 1).all()


@pytest.mark.parametrize("cluster", [None, "year"])
def test_effects_equal_a_formula_s(demo_warehouse, shares, cluster):
    effects = open_project(demo_warehouse).topic_effects("bank,year", cluster=cluster)
    for topic, rows in shares.groupby("topic"):
        options = {"cov_type": "cluster", "cov_kwds": {"groups": rows["year"]}} if cluster else {}
        fit = smf.ols("share ~ bank + year", rows).fit(use_t=True, **{"cov_type": "HC1"} | options)
        actual = effects[effects["topic"] == topic][["estimate", "std_error", "p_value"]]
        np.testing.assert_allclose(actual, np.c_[fit.params, fit.bse, fit.pvalues], rtol=1e-5)
    assert effects["term"][:3].tolist() == ["intercept", f"bank={demo.BANKS[1]}", "year"]


def test_a_planted_effect_is_recovered_and_one_other_test_in_twenty_rejects():
    rng = np.random.default_rng(0)
    covariates = pd.DataFrame({"voter": rng.choice(["no", "yes"], 2000, p=[0.6, 0.4])})
    outcomes = pd.DataFrame(np.hstack([rng.dirichlet([0.3] * 10, 2000) for _ in range(100)]))
    outcomes[0] += 0.05 * (covariates["voter"] == "yes")
    effects = estimate_effects(outcomes, covariates, None).query("term == 'voter=yes'")
    assert effects["estimate"].iloc[0] == pytest.approx(0.05, abs=0.015)
    assert 0.035 < (effects["p_value"].iloc[1:] < 0.05).mean() < 0.065


def test_columns_that_determine_each_other_are_refused():
    covariates = pd.DataFrame({"a": list("xxyyxy"), "b": list("ppqqpq")})
    with pytest.raises(UserError, match="determine each other"):
        estimate_effects(pd.DataFrame({0: np.arange(6.0)}), covariates, None)
