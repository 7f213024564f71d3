"""Chart data for topics and the grid."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from cbtext_spark.topics.model import TopicModel

SHOWN_TERMS = 15
_MIN_LABEL_DISTANCE = 0.065  # of the map's size
_SEPARATION_STEPS = 100
_RELEVANCE_STEPS = np.linspace(0, 1, 11)


def compute_topic_map(model: TopicModel) -> pd.DataFrame:
    """Return the principal coordinates of the topics' Jensen-Shannon divergences, as in LDAvis."""
    divergences = squareform(pdist((model.topics / model.totals).T, "jensenshannon") ** 2)
    centring = np.eye(model.k) - 1 / model.k
    values, vectors = np.linalg.eigh(-centring @ divergences**2 @ centring / 2)
    y, x = (vectors[:, -2:] * np.sqrt(values[-2:].clip(0))).T
    x, y = separate_points(np.column_stack([x, y])).T
    rows = {"topic": range(model.k), "x": x, "y": y, "share": model.totals / model.totals.sum()}
    return pd.DataFrame(rows).assign(name=model.names, scope=model.scope, model_id=model.model_id)


def separate_points(points: np.ndarray) -> np.ndarray:
    """Return `points` scaled to the unit square, and moved apart until their numbers do not overlap."""
    jitter = np.random.default_rng(0).normal(0, 1e-6, points.shape)  # separates equal points
    points = (points - points.min(axis=0)) / (np.ptp(points, axis=0) + 1e-12) + jitter
    min_distance = min(_MIN_LABEL_DISTANCE, 0.7 / len(points) ** 0.5)
    for _ in range(_SEPARATION_STEPS):
        offsets = points[:, None] - points
        distances = np.linalg.norm(offsets, axis=2, keepdims=True) + np.eye(len(points))[..., None]
        points += (offsets / distances * (min_distance - distances).clip(0)).sum(axis=1) / 2
    return points


def list_relevant_terms(model: TopicModel) -> pd.DataFrame:
    """Return each term that is among a topic's most relevant at any of `_RELEVANCE_STEPS`.

    Relevance is ln(weight) - (1 - lambda) ln(overall weight).
    """
    weights = model.topics / model.totals
    overall = model.topics.sum(axis=1) / model.totals.sum()
    is_shown = np.zeros(weights.shape, bool)
    for position in _RELEVANCE_STEPS:
        relevance = np.log(weights) - (1 - position) * np.log(overall)[:, None]
        np.put_along_axis(is_shown, np.argsort(-relevance, axis=0)[:SHOWN_TERMS], True, axis=0)
    term, topic = np.nonzero(is_shown)
    rows = {
        "topic": topic,
        "term": np.char.replace(model.terms, "_", " ")[term],
        "weight": weights[is_shown],
        "overall": overall[term],
    }
    return pd.DataFrame(rows).assign(scope=model.scope)


def compute_grid_curve(
    grid: pd.DataFrame, noise: pd.DataFrame, selected_cell: dict[str, Any]
) -> pd.DataFrame:
    """Return mean scores over seeds at the selected priors.

    `threshold` is the best mean c_v less the seed noise, where that was measured.
    """
    cell = ["scope", "k", "alpha", "beta"]
    selected_cells = pd.DataFrame(
        [choice | {"scope": scope} for scope, choice in selected_cell.items()]
    )[cell]
    means = (
        grid.astype({"perplexity": float})
        .groupby(cell, as_index=False)[["c_v", "perplexity"]]
        .mean()
    )
    rows = means.merge(selected_cells.rename(columns={"k": "chosen_k"}))
    if noise.empty:
        rows["c_v_sd"] = np.nan
    else:
        rows = rows.merge(noise[[*cell, "c_v_mean", "c_v_sd"]], "left")
        rows["c_v"] = rows.pop("c_v_mean").fillna(rows["c_v"])
    groups = rows.assign(variance=rows["c_v_sd"] ** 2).groupby("scope")
    seed_noise = groups["variance"].transform("mean") ** 0.5
    return rows.assign(threshold=groups["c_v"].transform("max") - seed_noise)


def describe_choice(curve: pd.DataFrame, rule: str) -> str:
    """Return why K was selected, from one scope's rows of `compute_grid_curve`."""
    k = curve["chosen_k"].iloc[0]
    best = curve.loc[curve["c_v"].idxmax()]
    if len(curve) == 1:
        return f"The model has {k} topics. No other number was tried."
    selected_c_v = curve.loc[curve["k"] == k, "c_v"].iloc[0]
    text = f"The model has {k} topics: {rule.partition(', then ')[2].replace('your', 'our')}. "
    text = text.replace("c_v", "coherence").replace(" K ", " number ").replace(" of K", "")
    text += f"Its mean coherence is {selected_c_v:.3f}"
    text += ", the best." if best["k"] == k else f"; the best is {best['c_v']:.3f}, at {best['k']}."
    if k in (curve["k"].min(), curve["k"].max()):
        side, better = ("smallest", "fewer") if k == curve["k"].min() else ("largest", "more")
        text += f" It is at the grid's edge, the {side} number tried, so {better} topics may do as well."
    return text


def average_scores_by_priors(grid: pd.DataFrame) -> pd.DataFrame:
    """Return the mean c_v of each pair of priors, over the values of K that every pair has."""
    cell_counts = grid.groupby(["scope", "k"])["k"].transform("size")
    is_complete = cell_counts == cell_counts.groupby(grid["scope"]).transform("max")
    rows = grid.assign(c_v=grid["c_v"].where(is_complete))
    pairs = rows.groupby(["scope", "alpha", "beta"], as_index=False)
    return pairs.agg(c_v=("c_v", "mean"), chosen=("selected", "any"))
