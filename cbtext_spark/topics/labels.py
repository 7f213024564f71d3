"""Topic labels: suggested from seed terms, or set by the user and carried over a refit."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from cbtext_spark.config.settings import Settings
from cbtext_spark.topics.keywords import stem_terms
from cbtext_spark.topics.model import TopicModel
from cbtext_spark.topics.seeds import FALLBACK_LABEL, Seeds, load_seeds
from cbtext_spark.warehouse.manifest import UserLabel

TYPICAL_DOCUMENTS = 20  # those with the largest share of a topic
_MIN_TYPICAL_SHARE = 0.4
# Documents that mix subjects, as those on fiscal policy do, suffice for a topic with this weight.
_MIN_MIXED_SHARE = 0.25
_STRONG_MATCH = 0.15
SIGNATURE_TERMS = 100
# Cosines between a topic and one that the user labelled.
CONFIDENT_COSINE = 0.8
MIN_COSINE = 0.5


def _expand_prefix(seed: str, terms: Sequence[str]) -> list[str]:
    """Return `seed`, and, if it ends in `*`, the `terms` whose last word completes it."""
    if not seed.endswith("*"):
        return [seed]
    prefix = "_".join(seed[:-1].lower().split())
    return [seed, *(t for t in terms if t.startswith(prefix) and "_" not in t[len(prefix) :])]


def compute_term_matches(model: TopicModel, seeds: Seeds, form: str) -> np.ndarray:
    """Return each topic's weight on each label's seeds, with a last column of zeros for MISCELL.

    A phrase that is a seed counts fully; in any other phrase, each seed word counts by its share.
    Terms and seeds are compared in the `tokens.form` `form`.
    """
    stemmed = stem_terms(model.terms, form)
    unstemmed = [tuple(term.split("_")) for term in model.terms]  # stemming a stem can change it
    weights: dict[tuple[str, ...], np.ndarray] = {}
    for label_index, terms in enumerate(seeds.values()):
        for term, weight in terms.items():
            for seed in stem_terms(_expand_prefix(term, model.terms), form):
                weights.setdefault(seed, np.zeros(len(seeds) + 1))[label_index] = weight
    membership = np.zeros((len(model.terms), len(seeds) + 1))
    for row, forms in enumerate(zip(unstemmed, stemmed, strict=True)):
        if forms[0] in weights or forms[1] in weights:
            membership[row] = weights[forms[0] if forms[0] in weights else forms[1]]
            continue
        for word, stem in zip(*forms, strict=False):
            membership[row] += weights.get((word,), weights.get((stem,), 0)) / len(forms[0])
    return (model.topics / model.totals).T @ membership


def suggest_labels(
    model: TopicModel, settings: Settings, typical_shares: np.ndarray | None
) -> pd.DataFrame:
    """Return each topic's suggested label, and its weight on that label's seeds.

    `typical_shares` has each label's mean share of the seed terms in each topic's typical documents.
    If it is given, they must agree with the terms.
    """
    seeds = load_seeds(settings.labels)
    form = settings.tokens.form
    # The built-in seeds of `documents` list their forms, and a stem would join "ageing" and "age".
    is_exact = settings.labels.rule == "documents" and not settings.labels.seeds_file
    matches = compute_term_matches(
        model, seeds, "stem" if form == "lemma" and not is_exact else form
    )
    scores = matches
    if typical_shares is not None:  # documents that agree strongly make up for few terms
        shares = np.c_[typical_shares, np.zeros(model.k)]
        min_shares = np.where(matches >= _STRONG_MATCH, _MIN_MIXED_SHARE, _MIN_TYPICAL_SHARE)
        scores = matches * (shares / _MIN_TYPICAL_SHARE) ** 2 * (shares >= min_shares)
    scores = scores * (scores > settings.labels.min_match)
    best = np.where(scores.any(axis=1), scores.argmax(axis=1), len(seeds))
    rows = {
        "topic": range(model.k),
        "suggested": np.array([*seeds, FALLBACK_LABEL])[best],
        "match": np.where(best < len(seeds), matches[range(model.k), best], matches.max(axis=1)),
    }
    return pd.DataFrame(rows).assign(model_id=model.model_id)


def compute_signature(model: TopicModel, topic: int) -> dict[str, float]:
    """Return the topic's top terms as a unit vector, by stem so that `tokens.form` does not matter."""
    top = np.argsort(-model.topics[:, topic], kind="stable")[:SIGNATURE_TERMS]
    stems = ["_".join(stem) for stem in stem_terms(model.terms[term] for term in top)]
    weights = pd.Series(model.topics[top, topic], stems, float).groupby(level=0).sum()
    return (weights / np.linalg.norm(weights)).round(5).to_dict()


def apply_user_labels(
    suggested: pd.DataFrame, model: TopicModel, user_labels: list[UserLabel]
) -> pd.DataFrame:
    """Return the rows of `topic_labels`, with `user_labels` applied to the `suggested` ones."""
    user_labels = [entry for entry in user_labels if entry.scope == model.scope] or user_labels
    exact = {e.topic: e.label for e in user_labels if e.model_id == model.model_id}
    decisions: list[tuple[Any, ...]] = []
    for topic, label in enumerate(suggested["suggested"]):
        if topic in exact or not user_labels:
            decisions.append(
                (exact.get(topic, label), "user" if topic in exact else "seeds", False)
            )
            continue
        signature = compute_signature(model, topic)
        cosines = [
            sum(w * signature.get(term, 0) for term, w in e.signature.items()) for e in user_labels
        ]
        cosine = max(cosines)
        nearest = user_labels[int(np.argmax(cosines))].label
        label_and_origin = (nearest, "carried") if cosine >= MIN_COSINE else (label, "seeds")
        decisions.append((*label_and_origin, cosine < CONFIDENT_COSINE))
    return suggested.join(pd.DataFrame(decisions, columns=["label", "origin", "doubtful"]))


def summarize_labels(model: TopicModel, labels: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of `label_summary`, pooling each label's topics by their size."""
    rows = []
    for label, topics in labels.groupby("label")["topic"]:
        pooled = model.topics[:, topics.to_numpy()].sum(axis=1, dtype=np.float64)
        top = np.argsort(-pooled, kind="stable")[:10]
        weights = (pooled[top] / pooled.sum()).tolist()
        rows.append((model.scope, label, len(topics), [model.terms[term] for term in top], weights))
    return pd.DataFrame(rows, columns=["scope", "label", "topics", "top_terms", "weights"])
