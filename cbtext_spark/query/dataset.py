"""`export dataset`: one flat row for each document."""

from dataclasses import replace

import pyarrow as pa

from cbtext_spark.ingest.stage import get_user_column_types
from cbtext_spark.io.sql import filter_rows
from cbtext_spark.io.sql_conditions import list_mentioned_columns
from cbtext_spark.io.table_writers import describe_columns
from cbtext_spark.query.documents import (
    DocumentQuery,
    describe_document_columns,
    read_documents,
    select_documents,
)
from cbtext_spark.query.labels import read_labels
from cbtext_spark.query.measure_names import BUILT_IN_MEASURES
from cbtext_spark.query.show import parse_columns
from cbtext_spark.query.topic_shares import TOPIC_SHARE, read_share_matrix
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import get_state, require_fresh
from cbtext_spark.sentences.stage import SENTENCES_STAGE
from cbtext_spark.sentences.tables import DOCUMENT_THEMES
from cbtext_spark.sentences.themes import WHOLE_DOCUMENT
from cbtext_spark.topics.labels_stage import LABELS_STAGE

DATASET = "dataset"
_THEME_MEASURES = {
    "attention": "Share of sentences on {}",
    "tone": "Loughran-McDonald tone of sentences on {}",
    "stance": "Stance of sentences on {}",
}


def build_dataset(context: RunContext, query: DocumentQuery, columns: str | None) -> pa.Table:
    """Return the dataset, with each column's description as its `comment` metadata."""
    types = get_user_column_types(context)
    user_names = [] if columns else [name for name in types if types[name] != "text"]
    user_names += list_mentioned_columns(f"{columns} {query.where}", types)
    documents = read_documents(context, user_names)
    documents = select_documents(context, replace(query, where=None), documents)
    require_fresh(context, SENTENCES_STAGE)
    measures = {"sentences": "Number of sentences"}
    for name in ("tone", "stance", "decision", "forward_looking", "uncertainty"):
        measures[name] = BUILT_IN_MEASURES[name].description
    comments = describe_document_columns(context) | measures
    values = context.warehouse.read_pandas(DOCUMENT_THEMES, None, documents["doc_id"])
    by_theme = {theme: rows.set_index("doc_id") for theme, rows in values.groupby("theme")}
    parts = [read_labels(context, is_required=False), by_theme.pop(WHOLE_DOCUMENT)[list(measures)]]
    for theme, rows in by_theme.items():
        parts.append(rows[list(_THEME_MEASURES)].add_suffix(f"_{theme}"))
        comments |= {f"{m}_{theme}": text.format(theme) for m, text in _THEME_MEASURES.items()}
    if get_state(context, LABELS_STAGE) == "fresh":
        shares, topics = read_share_matrix(context, documents["doc_id"])
        parts.append(shares.add_prefix(f"{TOPIC_SHARE}_"))
        is_pooled = topics["model_id"].nunique() == 1
        for topic, name in zip(topics["topic"], topics["name"], strict=True):
            title = f": {name}" if is_pooled else " of the bank's own model"
            comments[f"{TOPIC_SHARE}_{topic}"] = f"Share of topic {topic}{title}"
    for part in parts:
        documents = documents.join(part, on="doc_id")
    documents = filter_rows(documents, query.where) if query.where else documents
    names = parse_columns(columns, list(documents))
    return describe_columns(documents[names], comments)
