"""The `search` command: the sentences that have a word, phrase or prefix."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cbtext_spark.errors import UserError
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.query.documents import (
    METADATA_COLUMNS,
    DocumentQuery,
    list_queried_columns,
    read_documents,
    select_documents,
)
from cbtext_spark.query.parts import TURN_KEY, split_documents
from cbtext_spark.query.search_query import SearchQuery
from cbtext_spark.runner.context import RunContext
from cbtext_spark.spark.arrow import Columns
from cbtext_spark.text.chunks import to_bool_array
from cbtext_spark.text.sentences import split_sentences
from cbtext_spark.text.turns import SECTIONS, TEXT_COLUMNS, attribute_sentences, select_sections

MARK = "**"
_MAX_ROWS = 500_000


def search_sentences(
    context: RunContext, query: DocumentQuery, text: str, sections: Collection[str]
) -> pd.DataFrame:
    """Return a row for each sentence of `sections` that matches `text`, by date."""
    search_query = SearchQuery(text)
    quick_pattern = search_query.filter_pattern
    pattern = search_query.marking_pattern
    documents = read_documents(context, list_queried_columns(context, query))
    parts = split_documents(context, documents, TURN_KEY, SECTIONS)
    selected = select_documents(context, query, parts.rows)
    selected = selected[selected["section"].isin(sections)]
    doc_ids = selected["doc_id"].unique()

    def search_batch(batch: pa.RecordBatch) -> Columns:
        batch = batch.filter(pc.match_substring_regex(batch["clean_text"], quick_pattern))
        sentences = split_sentences(select_sections(batch, SECTIONS))
        is_candidate = pc.match_substring_regex(
            pa.array(sentences.texts, pa.string()), quick_pattern
        )
        candidates = np.flatnonzero(to_bool_array(is_candidate))
        indices = np.array(
            [n for n in candidates if search_query.condition.matches(sentences.texts[n])], int
        )
        document_indices = sentences.document[indices]
        texts = [" ".join(sentences.texts[n].split()) for n in indices]
        return {
            "doc_id": batch["doc_id"].take(document_indices),
            "sentence_index": indices - np.searchsorted(sentences.document, document_indices),
            **attribute_sentences(batch, document_indices, sentences.start[indices]),
            "sentence": texts,
            "marked": [pattern.sub(rf"{MARK}\g<0>{MARK}", sentence) for sentence in texts],
        }

    schema = dict.fromkeys([*TURN_KEY, "sentence", "marked"], "string") | {"sentence_index": "int"}
    matches = context.warehouse.map_rows(
        DOCUMENTS,
        ["doc_id", *TEXT_COLUMNS],
        doc_ids if len(doc_ids) < len(documents) else None,
        search_batch,
        schema,
        _MAX_ROWS + 1,
    )
    if len(matches) > _MAX_ROWS:
        raise UserError(f"Over {_MAX_ROWS:,} sentences match. Narrow the query or the selection.")
    matches = matches.set_axis(parts.locate_sentences(matches))[
        ["sentence_index", "sentence", "marked"]
    ]
    rows = selected[[*METADATA_COLUMNS, "section"]].join(matches, how="inner")
    return rows.sort_values(["date", "doc_id", "sentence_index"], ignore_index=True)
