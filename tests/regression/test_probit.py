import numpy as np
import pandas as pd
import pytest

from cbtext_spark.regression.probit import NotEstimableError, fit_probit
from tests.support import get_data_path


def read_reference(name):
    return pd.read_csv(get_data_path(f"reference/{name}.csv"))


def read_r_results(model, quantity):
    return read_reference("oprobit_expected_r").query("model == @model and quantity in @quantity")


def assert_matches(estimates, errors, expected):
    np.testing.assert_allclose(
        np.c_[estimates, errors], expected[["estimate", "std_error"]], atol=1e-4
    )


def test_probit_matches_gretl_and_r():
    nels = read_reference("oprobit_nels_small")
    simple = fit_probit(nels["psechoice"], nels[["grades"]].to_numpy())
    assert_matches(simple.estimates, simple.errors, read_reference("oprobit_nels_published")[:3])
    terms = read_r_results("nels_full", ["coef"])["term"].tolist()
    x = nels[terms].to_numpy()
    fit = fit_probit(nels["psechoice"], x)
    assert_matches(fit.estimates, fit.errors, read_r_results("nels_full", ["coef", "cut"]))
    assert fit.mcfadden_r2 == pytest.approx(
        read_r_results("nels_full", ["mcfadden_r2"])["estimate"].item()
    )
    for term, rows in read_r_results("nels_full", ["ame_derivative"]).groupby("term"):
        assert_matches(*fit.compute_average_slope(x, terms.index(term)), rows)


def test_marginal_effects_match_stata():
    housing = read_reference("oprobit_housing")

    def build_design(rows):
        influence = [rows["Infl"] == level for level in ("Medium", "High")]
        kinds = [rows["Type"] == level for level in ("Apartment", "Atrium", "Terrace")]
        return np.array(
            [
                *influence,
                *kinds,
                rows["Cont"] == "High",
                *(a & b for a in influence for b in kinds),
            ],
            float,
        ).T

    fit = fit_probit(housing["Sat"], build_design(housing))
    for term, rows in read_reference("oprobit_housing_stata_margins").groupby("term"):
        name, to, start = term.replace("-", ":").split(":")
        before, after = (build_design(housing.assign(**{name: level})) for level in (start, to))
        assert_matches(*fit.compute_average_change(before, after), rows)


def test_separated_outcomes_get_no_estimate():
    with pytest.raises(NotEstimableError, match="separate"):
        fit_probit(np.repeat([-1, 0, 1], 10), np.arange(30.0)[:, None])
