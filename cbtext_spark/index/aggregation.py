"""Each document's label, and sums by bank, month and label."""

from collections.abc import Iterable
from decimal import ROUND_HALF_UP, Decimal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cbtext_spark.topics.seeds import FALLBACK_LABEL
from cbtext_spark.topics.tables import NO_TOPIC

_TOPIC_WEIGHT = 0.1
# Sums of whole numbers and of decimals do not depend on their order, so a document's label and a
# month's value move only with their own rows.
_SHARE_SCALE = 1e15
_SCORE_QUANTUM = Decimal("1e-17")


def sum_label_shares(shares: pd.DataFrame, labels: pd.DataFrame) -> pd.DataFrame:
    """Return scaled `share` and `edited_share` by label, for rows of `document_topics`."""
    rows = shares.merge(labels[["model_id", "topic", "label", "suggested"]])
    scaled = (rows["share"] * _SHARE_SCALE).round()
    rows = rows.assign(share=scaled, edited_share=scaled * (rows["label"] != rows["suggested"]))
    sums = rows.groupby(["doc_id", "model_id", "label"])[["share", "edited_share"]].sum()
    return sums.unstack("label")


def pivot_seed_shares(seeds: pd.DataFrame) -> pd.DataFrame:
    """Return rows of `document_seeds` with a column for each label."""
    return seeds.pivot(index="doc_id", columns="label", values="share")


def label_documents(
    doc_ids: pd.Series, share_parts: Iterable[pd.DataFrame], seed_parts: Iterable[pd.DataFrame]
) -> pd.DataFrame:
    """Return `label`, its summed topic `share` and `model_id` for each of `doc_ids`.

    The parts are results of `sum_label_shares` and `pivot_seed_shares`.
    """
    rows = pd.DataFrame(columns=["label", "share", "model_id"])
    if parts := list(filter(len, share_parts)):
        # Concatenating MultiIndexes takes quadratic time, so the keys are concatenated as columns.
        keys = pd.concat([part.index.to_frame() for part in parts], ignore_index=True)
        groups = pd.concat(parts, ignore_index=True).groupby([keys["doc_id"], keys["model_id"]])
        sums = groups.sum() / _SHARE_SCALE
        labelled_ids = sums.index.get_level_values("doc_id")
        seeds = pd.concat([pd.DataFrame(), *seed_parts]).groupby(level=0).sum()
        names = sorted({*sums["share"], *seeds})
        shares, edited_shares, seed_shares = (
            part.reindex(columns=names).fillna(0).to_numpy(float)
            for part in (sums["share"], sums["edited_share"], seeds.reindex(labelled_ids))
        )
        best = select_labels(names, shares, edited_shares, seed_shares)
        columns = {
            "label": np.array(names)[best],
            "share": shares[np.arange(len(best)), best],
            "model_id": sums.index.get_level_values("model_id"),
        }
        rows = pd.DataFrame(columns, labelled_ids)
    return rows.reindex(doc_ids).set_axis(doc_ids.index).fillna({"label": NO_TOPIC})


def select_labels(
    names: list[str], shares: NDArray, edited_shares: NDArray, seed_shares: NDArray
) -> NDArray[np.int64]:
    """Return each document's index in `names`, from matrices of documents by label.

    Without seed terms, the label with the greatest share wins. With them, a label scores its seed
    share plus `_TOPIC_WEIGHT` times its topic share, unless the user relabelled the main topics.
    """

    def find_last_maximum(scores: NDArray) -> NDArray[np.int64]:
        return len(names) - 1 - scores[:, ::-1].argmax(axis=1)

    by_topics = find_last_maximum(shares)
    weights = _TOPIC_WEIGHT * (np.array(names) != FALLBACK_LABEL)
    is_users = (2 * edited_shares >= shares)[np.arange(len(shares)), by_topics]
    uses_topics = is_users | ~seed_shares.any(axis=1)
    return np.where(uses_topics, by_topics, find_last_maximum(seed_shares + weights * shares))


def sum_by_month(indexed: pd.DataFrame) -> pd.DataFrame:
    """Return counts, `total` and `squares` of the scores in rows of `index_documents`."""

    def to_decimals(values: pd.Series) -> list[Decimal]:
        return [Decimal(repr(v)).quantize(_SCORE_QUANTUM, ROUND_HALF_UP) for v in values.tolist()]

    scores = indexed["net_score"].astype(float).fillna(0)
    rows = indexed.assign(
        total=to_decimals(scores),
        squares=to_decimals(scores * scores),
        month=pd.to_datetime(indexed["month"]),
    )
    sums = rows.groupby(["bank", "month", "label"], as_index=False).agg(
        all_documents=("doc_id", "size"),
        documents=("net_score", "count"),
        total=("total", "sum"),
        squares=("squares", "sum"),
        model_id=("model_id", "first"),
    )
    return sums.astype({"total": float, "squares": float})
