import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from cbtext_spark import demo
from cbtext_spark.topics.house_style import compute_weights, group_banks
from tests.support import FED, ONE_CELL, assert_frames_equal, open_project, read_table

JARGON = "herewith whereas communique directorate plenary secretariat gazette prefecture".split()


@given(
    arrays(float, (3, 4), elements=st.integers(0, 50)), arrays(int, 3, elements=st.integers(1, 99))
)
def test_weights_against_the_formula(counts, document_counts):
    weights = compute_weights(counts, document_counts)
    for (bank, term), count in np.ndenumerate(counts):
        others = np.delete(counts, bank, axis=0)
        limit = 1.5 * (others[:, term].sum() + 0.5) / max(others.sum(), 1)
        cap = min(1, limit / (count / counts[bank].sum())) if count else 1
        evidence = min(document_counts[bank], np.delete(document_counts, bank).sum())
        assert weights[bank, term] == pytest.approx(cap ** (evidence / (evidence + 10)), rel=1e-5)


def test_a_bank_with_one_document_keeps_its_subject_and_changes_no_other_bank():
    counts = np.array([[500, 500, 1], [0, 1, 50]], float)
    assert compute_weights(counts, np.array([500, 1])).min() > 0.5
    assert compute_weights(counts, np.array([500, 500]))[1, 2] < 0.01


def test_reserve_banks_are_one_group_unless_they_are_alone():
    system = [FED, "Federal Reserve Bank of Dallas"]
    assert len(set(group_banks([*system, "Norges Bank"]).values())) == 2
    assert list(group_banks(system).values()) == system


def measure_bank_gap(warehouse):
    """Return the largest difference between the two banks' mean shares of a topic."""
    rows = read_table(warehouse, "document_topics").merge(
        read_table(warehouse, "documents"), on="doc_id"
    )
    return rows.groupby(["topic", "bank"])["share"].mean().unstack().diff(axis=1).abs().max().max()


def test_one_bank_s_jargon_makes_no_topic(spark, tmp_path):
    rows = pd.DataFrame(demo.generate_speeches(per_month=2))
    rng = np.random.default_rng(0)
    is_first = rows["bank"] == demo.BANKS[0]
    rows.loc[is_first, "text"] += [
        f" The {' and '.join(rng.choice(JARGON, 40))}." for _ in range(144)
    ]
    settings = ONE_CELL | {"topics.k": [5], "tokens.phrases": "none", "dtm.max_df": 1}
    open_project(tmp_path, settings | {"topics.keep_house_style": True}).run(rows)
    assert measure_bank_gap(tmp_path) > 0.2
    counts = read_table(tmp_path, "dtm")

    project = open_project(tmp_path, {"topics.keep_house_style": False})
    project.index()
    assert measure_bank_gap(tmp_path) < 0.1
    assert_frames_equal(counts, read_table(tmp_path, "dtm"))
    weights = read_table(tmp_path, "term_weights").query("weight < 0.1")
    assert set(weights["bank"]) == {demo.BANKS[0]}
    assert len(weights) >= 6

    shares = read_table(tmp_path, "document_topics")
    largest = shares.merge(read_table(tmp_path, "documents").query("row == 1"), on="doc_id")[
        "share"
    ].max()
    assert project.score(rows[:1])["topic_share"][0] == pytest.approx(largest, abs=1e-5)
    project.update(rows[-1:].assign(bank="Bank of Nowhere", date="2022-01-05"))
    updated = read_table(tmp_path, "document_topics")
    assert len(updated) == len(shares) + 5
    assert_frames_equal(shares, updated[updated["doc_id"].isin(shares["doc_id"])])
