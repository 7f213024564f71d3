"""The history of the index: `index_vintages` and `index_revisions`, which are only appended to."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cbtext_spark.hashing import compute_digest
from cbtext_spark.index.tables import (
    INDEX_DOCUMENTS,
    INDEX_REVISIONS,
    INDEX_VINTAGES,
    SENTIMENT_INDEX,
)
from cbtext_spark.runner.context import RunContext
from cbtext_spark.topics.tables import HEADLINE


def record_vintage(
    context: RunContext, monthly: pd.DataFrame, previous_documents: pd.DataFrame
) -> int:
    """Append `monthly` as a vintage if it or a published month changed; return the latest number.

    `previous_documents` are the rows of `index_documents` behind the previous vintage.
    """
    warehouse = context.warehouse
    rows = monthly[SENTIMENT_INDEX.names]
    values = rows.drop(columns=["model_id", "measure", "lexicon"])
    row_hashes = pd.util.hash_pandas_object(values, index=False)
    content_id = compute_digest(int(row_hashes.sum()))
    vintage = 0
    revisions = pd.DataFrame()
    if warehouse.has_table(INDEX_VINTAGES):
        vintage = int(warehouse.read_pandas(INDEX_VINTAGES, ["vintage"])["vintage"].max())
        is_previous = (pc.field("vintage") == vintage) & (pc.field("series") == HEADLINE)
        columns = ["vintage", "series", "bank", "month", "value", "made_by"]
        parts = warehouse.map_batches(
            INDEX_VINTAGES, columns, None, lambda b: b.filter(is_previous)
        )
        previous = pa.Table.from_batches(parts).to_pandas()
        documents = warehouse.read_pandas(INDEX_DOCUMENTS)
        headline = rows[rows["series"] == HEADLINE]
        revisions = list_revisions(previous_documents, documents, previous, headline)
        if previous["made_by"].iloc[0] == content_id and revisions.empty:
            return vintage
    vintage += 1
    warehouse.append_rows(INDEX_REVISIONS, revisions.assign(vintage=vintage), content_id)
    warehouse.append_rows(
        INDEX_VINTAGES, rows.assign(vintage=vintage, reason=context.reason), content_id
    )
    return vintage


def list_revisions(
    documents_before: pd.DataFrame,
    documents_after: pd.DataFrame,
    index_before: pd.DataFrame,
    index_after: pd.DataFrame,
) -> pd.DataFrame:
    """Return the rows of `index_revisions` without `vintage`, from `index_documents` and CBSIw."""
    if documents_before.empty:
        return pd.DataFrame()
    key = ["bank", "month"]
    rows = documents_before.merge(
        documents_after, "outer", ["doc_id", *key], suffixes=("_old", "_new"), indicator="side"
    )
    old_score = rows["net_score_old"]
    new_score = rows["net_score_new"]
    changes = {
        "added": rows["side"] == "right_only",
        "removed": rows["side"] == "left_only",
        "rescored": (old_score != new_score) & (old_score.notna() | new_score.notna()),
        "relabelled": rows["label_old"] != rows["label_new"],
    }
    rows["change"] = np.select(list(changes.values()), list(changes), "")
    return (
        rows[rows["change"] != ""]
        .merge(
            index_before[[*key, "value"]].rename(columns={"value": "value_before"}), "inner", key
        )
        .merge(index_after[[*key, "value"]].rename(columns={"value": "value_after"}), "left", key)
    )
