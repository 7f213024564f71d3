"""The documents with the largest share of each topic, and the subjects of their words."""

import numpy as np
import pandas as pd
import pyarrow as pa

from cbtext_spark.dtm.stage import DTM_STAGE
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.runner.context import RunContext
from cbtext_spark.text.turns import TEXT_COLUMNS, select_sections
from cbtext_spark.text.words import WordSequence
from cbtext_spark.topics.labels import TYPICAL_DOCUMENTS
from cbtext_spark.topics.seeds import SeedMatcher
from cbtext_spark.topics.tables import DOCUMENT_TOPICS
from cbtext_spark.warehouse.storage import DocIds


def list_typical_documents(context: RunContext, limit: int, doc_ids: DocIds = None) -> pd.DataFrame:
    """Return the `limit` documents among `doc_ids` with the largest share of each topic."""

    def select_largest(shares: pd.DataFrame) -> pd.DataFrame:
        ranked = shares.sort_values(["share", "doc_id"], ascending=[False, True])
        ranked["rank"] = ranked.groupby(["model_id", "topic"]).cumcount() + 1
        return ranked[ranked["rank"] <= limit]

    def select_in_batch(batch: pa.RecordBatch) -> pd.DataFrame:
        return select_largest(batch.to_pandas())

    warehouse = context.warehouse
    parts = warehouse.map_batches(DOCUMENT_TOPICS, DOCUMENT_TOPICS.names, doc_ids, select_in_batch)
    metadata = warehouse.read_pandas(DOCUMENTS, ["doc_id", "bank", "date", "title", "kind"])
    rows = metadata.merge(select_largest(pd.concat(parts)), "inner", "doc_id")
    rows["title"] = rows["title"].fillna(rows["kind"]).str[:200]
    return rows.sort_values(["model_id", "topic", "rank"], ignore_index=True)


def compute_typical_shares(context: RunContext) -> pd.DataFrame:
    """Return each label's mean share of the seed terms in typical documents, by model and topic.

    Documents that an update added are left out, so that the result stays as it was at the fit.
    """
    matcher = SeedMatcher.from_settings(context.settings.labels)
    training_ids = context.read_training_ids(DTM_STAGE) or None
    typical = list_typical_documents(context, TYPICAL_DOCUMENTS, training_ids)

    def compute_shares(batch: pa.RecordBatch) -> pd.DataFrame:
        rates = matcher.compute_rates(WordSequence(select_sections(batch)))
        totals = rates.sum(axis=1, keepdims=True)
        return pd.DataFrame(rates / np.where(totals, totals, 1), batch["doc_id"].to_pylist())

    doc_ids = typical["doc_id"].unique()
    columns = ["doc_id", *TEXT_COLUMNS]
    shares = pd.concat(context.warehouse.map_batches(DOCUMENTS, columns, doc_ids, compute_shares))
    shares = shares.loc[typical["doc_id"]].set_axis(typical.index)
    return shares.groupby([typical["model_id"], typical["topic"]]).mean()
