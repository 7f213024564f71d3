"""Rules for selecting one cell of a scored grid."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd

type TopTerms = Sequence[Sequence[str]]  # of each topic of a model

LEADING_K_COUNT = 3


def select_priors(grid: pd.DataFrame) -> tuple[float, float]:
    """Return the (alpha, beta) with the highest c_v at the most values of K; ties go by mean c_v."""
    by_k = grid.pivot_table(index=["alpha", "beta"], columns="k", values="c_v")
    scores = pd.DataFrame({"wins": by_k.eq(by_k.max()).sum(axis=1), "mean": by_k.mean(axis=1)})
    alpha, beta = scores.sort_values(["wins", "mean"], ascending=False, kind="stable").index[0]
    return float(alpha), float(beta)


def select_leading_ks(curve: pd.DataFrame) -> list[int]:
    """Return the values of K with the highest mean c_v in `curve`, the rows of one (alpha, beta)."""
    return [int(k) for k in curve.groupby("k")["c_v"].mean().nlargest(LEADING_K_COUNT).index]


def select_k(curve: pd.DataFrame, noise: float = 0.0) -> int:
    """Return the smallest K whose mean c_v is within `noise` of the highest."""
    means = curve.groupby("k")["c_v"].mean()
    return int(means[means >= means.max() - noise].index.min())


def pair_topics(similarity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the row and column indices of the assignment that maximizes `similarity`."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment(similarity, maximize=True)


def match_topics(model: TopTerms, other: TopTerms) -> np.ndarray:
    """Return the share of each topic's top terms that its partner in `other` has, pairing one to one."""
    other_sets = list(map(set, other))
    overlap = np.array([[len(b.intersection(a)) / len(a) for b in other_sets] for a in model])
    return overlap[pair_topics(overlap)]


def compute_topic_match(models: Sequence[TopTerms]) -> float:
    """Return the mean share of top terms common to paired topics, over all pairs of `models`."""
    return float(np.mean([match_topics(*pair).mean() for pair in combinations(models, 2)]))
