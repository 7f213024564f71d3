import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cbtext_spark.regression.samples import (
    LAST_DECISION,
    MEETINGS,
    MONTHLY,
    NEXT_DECISION,
    add_text_term,
)
from cbtext_spark.regression.variants import BankVariants
from tests.regression.designs import CHANGES, DATES, build_design

MONTH_ENDS = dict(
    zip(
        pd.date_range("2019-12-01", periods=9, freq="MS"),
        [2, 2, 2.25, 2.25, 2.25, 1.5, 1.5, 1.5, 1.75],
        strict=True,
    )
)


@pytest.mark.parametrize("rates", [CHANGES, MONTH_ENDS])
def test_a_change_belongs_to_the_meeting_before_it_takes_effect(rates):
    span = pd.Series(pd.to_datetime(["2020-01-01", "2020-09-01"]))
    rows = build_design(rates).build_sample("A", span, MEETINGS)
    assert rows[NEXT_DECISION].tolist() == [1, 0, -1, 0, 1]
    assert rows[LAST_DECISION].tolist()[1:] == [1, 0, -1, 0]
    two = build_design(rates, horizon=2).build_sample("A", span, MEETINGS)
    assert two[NEXT_DECISION].tolist()[:-1] == [1, -1, -1, 1]


@pytest.mark.parametrize(
    ("dates", "expected"),
    [
        (["2020-01-01", "2020-04-01", "2020-07-01"], [0, 0, 1, 1, 1, 2, 2]),
        (["2020-03-01", "2020-06-01", "2020-09-01"], [0, 0, 1, 1, 1, 2, 2]),
        (["2020-03-31", "2020-06-30", "2020-09-30"], [0, 0, 1, 1, 1, 2, 2]),
        (["2018-01-01", "2019-01-01", "2020-01-01"], [2] * 7),
    ],
)
def test_a_control_is_known_when_its_period_ends(dates, expected):
    design = build_design(
        CHANGES, controls=dict(zip(pd.to_datetime(dates), (1, 2, 3), strict=True))
    )
    span = pd.Series(pd.to_datetime(["2020-01-15", "2020-07-15"]))
    values = design.build_sample("A", span, MONTHLY)["oil"]
    assert values.fillna(0).tolist() == expected


@settings(max_examples=30)
@given(meeting=st.integers(1, 4), delay=st.integers(0, 100), lags=st.integers(0, 1))
def test_what_is_published_from_a_decisions_day_on_cannot_change_its_regressors(
    meeting, delay, lags
):
    values = dict(
        zip(pd.date_range("2019-12-02", "2020-08-30", freq="9D"), np.arange(31.0), strict=True)
    )
    day = DATES[meeting] + pd.Timedelta(days=delay)

    def build_regressors(documents):
        dates = pd.Series(list(documents))
        rows = build_design(CHANGES, controls=documents).build_sample("A", dates, MEETINGS)
        rows = add_text_term(rows, "tone", dates, pd.Series(list(documents.values())), lags)
        return rows.drop(columns=NEXT_DECISION).loc[: DATES[meeting]]

    before = build_regressors(values)
    pd.testing.assert_frame_equal(before, build_regressors(values | {day: 99.0}))
    earlier = build_regressors(values | {DATES[meeting] - pd.Timedelta(days=1): 99.0})
    assert (earlier[["tone", "oil"]].iloc[-1] > before[["tone", "oil"]].iloc[-1]).all()


@pytest.mark.integration
def test_with_no_effect_about_one_test_in_twenty_rejects():
    rng = np.random.default_rng(0)
    months = pd.date_range("2000-01-01", periods=150, freq="MS")
    p_values = []
    documents = pd.DataFrame(
        {"doc_id": range(600), "date": months.repeat(4), "kind": ["speech", "minutes"] * 300}
    )
    for _ in range(100):
        rates = dict(zip(months, 20 + np.cumsum(rng.choice([-0.25, 0, 0, 0.25], 150)), strict=True))
        scores = {None: pd.Series(rng.normal(size=600))}
        bank = BankVariants.create(
            "A", build_design(rates, DATES[:0]), documents, ["MON_POL"], scores
        )
        assert list(bank.samples) == [MONTHLY]
        p_values += [row["p_value"] for row in bank.fit_variants(pd.Series(["MON_POL"] * 600))]
    assert len(p_values) == 300
    assert 0.02 < np.mean(np.array(p_values) < 0.05) < 0.09
