import pandas as pd
import pytest

from cbtext_spark.topics import selection


def build_grid(curves):
    rows = [(*pair, k, c_v) for pair, curve in curves.items() for k, c_v in enumerate(curve, 2)]
    return pd.DataFrame(rows, columns=["alpha", "beta", "k", "c_v"])


def test_the_pair_that_wins_most_often_beats_the_best_single_cell():
    assert selection.select_priors(
        build_grid({(1, 1): [0.5, 0.5, 0.1], (2, 1): [0.4, 0.4, 0.9]})
    ) == (
        1,
        1,
    )


def test_ties_go_by_mean():
    assert selection.select_priors(build_grid({(1, 1): [0.5, 0.1], (2, 1): [0.4, 0.9]})) == (2, 1)


def test_noise_favours_a_smaller_k():
    curve = build_grid({(1, 1): [0.3, 0.58, 0.6, 0.5]})
    assert (selection.select_k(curve), selection.select_k(curve, noise=0.03)) == (4, 3)


def test_topic_match_ignores_the_order_of_topics():
    assert selection.compute_topic_match([["ab", "cd"], ["cx", "ab"]]) == pytest.approx(0.75)
