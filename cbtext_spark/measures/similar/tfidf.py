"""The cosine of every document with one query, by TF-IDF."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cbtext_spark.dtm.tables import DTM
from cbtext_spark.spark.arrow import Columns, flatten_lists, split_by_value
from cbtext_spark.text.ragged import Ragged
from cbtext_spark.tokens.tables import TOKENS
from cbtext_spark.warehouse.warehouse import Warehouse


def count_pruned_terms(warehouse: Warehouse, terms: list[str]) -> pd.DataFrame:
    """Return `doc_id`, `term` and `count` for the occurrences of `terms` in `tokens`."""

    def count_batch(batch: pa.RecordBatch) -> Columns:
        tokens = batch["tokens"].flatten()
        is_listed = pc.is_in(tokens, pa.array(terms, pa.string()))
        doc_ids = batch["doc_id"].take(pc.list_parent_indices(batch["tokens"]).filter(is_listed))
        pairs = pa.table({"doc_id": doc_ids, "term": tokens.filter(is_listed)})
        return pairs.group_by(["doc_id", "term"]).aggregate([([], "count_all")])

    types = {"doc_id": "string", "term": "string", "count_all": "bigint"}
    rows = warehouse.map_rows(
        TOKENS, ["doc_id", "tokens"], None if terms else [], count_batch, types
    )
    return rows.rename(columns={"count_all": "count"})


def compute_tfidf_cosines(
    warehouse: Warehouse,
    vocabulary: pd.DataFrame,
    query: dict[str, int],
    pruned: pd.DataFrame,
    document_count: int,
) -> pd.Series:
    """Return the cosine with the term counts in `query`, weighted by each document's scope's idf.

    The vectors span the vocabulary, and the terms of the query that `pruned` counts.
    """
    pruned_idf = np.log((document_count + 1) / (pruned["term"].value_counts() + 1))
    pruned_weights = pruned_idf * np.array([query[term] for term in pruned_idf.index], float)
    pruned_tfidf = pruned["count"] * pruned["term"].map(pruned_idf).astype(float)
    sums = {
        "product": pruned_tfidf * pruned["term"].map(pruned_weights).astype(float),
        "square": pruned_tfidf**2,
    }
    pruned_sums = pd.DataFrame(sums).groupby(pruned["doc_id"]).sum()
    pruned_square = sum(pruned_weights**2)
    weights = {
        scope: (rows["term"].map(query).fillna(0) * rows["idf"]).to_numpy()
        for scope, rows in vocabulary.groupby("scope")
    }

    def compare_batch(documents: pa.RecordBatch) -> pd.Series:
        cosines = []
        for scope, batch in split_by_value([documents], "scope"):
            terms = Ragged(*flatten_lists(batch["term_ids"]))
            tfidf = flatten_lists(batch["tfidf"])[0]
            totals = pruned_sums.reindex(batch["doc_id"].to_pylist(), fill_value=0)
            products = totals["product"] + terms.sum_rows(tfidf * weights[scope][terms.values])
            squares = totals["square"] + terms.sum_rows(tfidf**2)
            lengths = np.sqrt(squares * (pruned_square + weights[scope] @ weights[scope]))
            cosines.append(products / lengths.where(lengths > 0, 1))
        return pd.concat(cosines)

    columns = ["scope", "doc_id", "term_ids", "tfidf"]
    return pd.concat(warehouse.map_batches(DTM, columns, None, compare_batch))
