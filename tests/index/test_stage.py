import numpy as np
import pytest

from cbtext_spark import demo
from tests.support import read_table


def test_a_planted_change_of_tone_is_recovered(demo_warehouse):
    index = read_table(demo_warehouse, "sentiment_index").query("series == 'CBSIw'")
    in_downturn = (index["month"] >= demo.DOWNTURN[0]) & (index["month"] < demo.DOWNTURN[1])
    assert index["value"][in_downturn].mean() == pytest.approx(-0.5, abs=0.07)
    assert index["value"][~in_downturn].mean() == pytest.approx(0.3, abs=0.03)


def test_cbsiw_is_the_weighted_sub_indices_and_the_plain_mean(demo_warehouse):
    index = read_table(demo_warehouse, "sentiment_index").set_index(["bank", "month"])
    headline = index[index["series"] == "CBSIw"]
    parts = index[index["series"] != "CBSIw"]
    scores = read_table(demo_warehouse, "documents").merge(
        read_table(demo_warehouse, "document_sentiment"), on="doc_id"
    )
    monthly = scores.groupby(["bank", scores["date"].map(lambda day: day.replace(day=1))])[
        "net_score"
    ]
    np.testing.assert_allclose(headline["value"], monthly.mean(), atol=1e-12)
    np.testing.assert_allclose(headline["std_error"], monthly.sem(), atol=1e-7)
    np.testing.assert_allclose(
        headline["value"],
        (parts["value"] * parts["weight"]).groupby(level=[0, 1]).sum(),
        atol=1e-12,
    )
    assert parts["value"].isna().equals(parts["documents"] == 0)
    assert parts["value"].isna().any()
    yearly = read_table(demo_warehouse, "index_periods").query(
        "series == 'CBSIw' and frequency == 'year'"
    )
    np.testing.assert_allclose(
        yearly["value"],
        scores.groupby(["bank", scores["date"].map(lambda day: day.year)])["net_score"].mean(),
    )
    changes = read_table(demo_warehouse, "index_changes").dropna()
    np.testing.assert_allclose(changes["tone"] + changes["mix"], changes["change"], atol=1e-12)
    assert len(changes) == len(headline) - 2
    assert changes["mix"].abs().max() > 0.01
