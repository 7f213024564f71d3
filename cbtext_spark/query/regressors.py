"""The documents' values that `regress` and `event-study` take as regressors."""

from collections.abc import Sequence

import pandas as pd

from cbtext_spark.index.tables import INDEX_DOCUMENTS
from cbtext_spark.query.documents import (
    DocumentQuery,
    list_queried_columns,
    read_documents,
    select_documents,
)
from cbtext_spark.query.measures import Measure
from cbtext_spark.query.parts import split_documents
from cbtext_spark.regression.specifications import POLICY_LABEL
from cbtext_spark.runner.context import RunContext
from cbtext_spark.text.turns import OWN_SECTIONS
from cbtext_spark.topics.tables import HEADLINE


def read_regressors(
    context: RunContext,
    query: DocumentQuery,
    measures: Sequence[Measure],
) -> tuple[pd.DataFrame, list[str]]:
    """Return the selected documents with a column for each term, and the terms.

    Without `measures`, they are the paper's: the index's score, and that of MON_POL's documents.
    """
    documents = read_documents(context, list_queried_columns(context, query))
    split_keys = ["speaker"] * bool(
        query.speakers and measures and all(m.has_sentences for m in measures)
    )
    parts = split_documents(context, documents, split_keys, OWN_SECTIONS)
    documents = select_documents(context, query, parts.rows)[["doc_id", "bank", "kind", "date"]]
    doc_ids = documents["doc_id"]
    columns = {}
    if not measures:
        rows = context.warehouse.read_pandas(INDEX_DOCUMENTS, None, doc_ids).set_index("doc_id")
        scores = rows["net_score"]
        policy_scores = scores[rows["label"] == POLICY_LABEL]
        columns = {POLICY_LABEL: doc_ids.map(policy_scores), HEADLINE: doc_ids.map(scores)}
    for measure in measures:
        columns[measure.term] = parts.read_values(measure, documents)
    values = {term: column.astype(float) for term, column in columns.items()}
    return documents.assign(date=pd.to_datetime(documents["date"]), **values), list(columns)
