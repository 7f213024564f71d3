import numpy as np
import pandas as pd
import pytest

from cbtext_spark.regression.chow_lin import disaggregate_quarters
from tests.support import get_data_path


def read_reference(name):
    return pd.read_csv(get_data_path(f"reference/{name}.csv"))


@pytest.mark.parametrize("case", ["q2m_dynamic_maxlog_average", "us_dynamic_maxlog_average"])
def test_chow_lin_matches_tempdisagg(case):
    setup = read_reference("chowlin_expected_params").query("case == @case").iloc[0]
    inputs = read_reference("chowlin_input").query("@setup.first_date <= date <= @setup.last_date")
    target, indicator = (
        inputs[inputs["series"] == name]["value"].to_numpy()
        for name in (setup.target, setup.indicators)
    )
    expected = read_reference("chowlin_expected_series").query("case == @case")["value"]
    np.testing.assert_allclose(disaggregate_quarters(target, indicator), expected, rtol=1e-3)
