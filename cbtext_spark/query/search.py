"""The `search` command: the sentences that have a word, phrase or prefix."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cbtext_spark.errors import UserError
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.query.documents import METADATA_COLUMNS, DocumentQuery, select_documents
from cbtext_spark.runner.context import RunContext
from cbtext_spark.spark.arrow import Columns
from cbtext_spark.text.chunks import to_bool_array
from cbtext_spark.text.sentences import split_sentences

MARK = "**"
_MAX_QUERY_CHARACTERS, _MAX_ROWS = 2000, 500_000


def compile_query(query: str) -> tuple[str, re.Pattern[str]]:
    """Return a quick RE2 pattern that finds at least the matches of `query`, and the exact one.

    Commas and OR separate alternatives; the words of one alternative are a phrase.
    """
    if len(query) > _MAX_QUERY_CHARACTERS:
        raise UserError(f"A query has at most {_MAX_QUERY_CHARACTERS:,} characters.")
    parts = re.split(r'(?<!\d),|,(?!\d)|\bOR\b|\||"\s+"', query)
    phrases = list(filter(None, (re.findall(r"[^\W_]+\*?", part) for part in parts)))
    if not phrases or re.search(r"(?<![^\W_])\*|\*\w", query):
        raise UserError(f"'{query}' must have words, and * may only end one, as in transit*.")
    phrases.sort(key=len, reverse=True)

    def join_phrases(suffix: str, separator: str) -> str:
        return "|".join(separator.join(w.replace("*", suffix) for w in words) for words in phrases)

    exact = join_phrases(r"[^\W_]*", r"[\W_]+")
    pattern = re.compile(rf"(?<![^\W_])(?:{exact})(?![^\W_])", re.IGNORECASE)
    return "(?i)" + join_phrases(r"[\pL\pN]*", r"[^\pL\pN]+"), pattern


def search_sentences(context: RunContext, query: DocumentQuery, text: str) -> pd.DataFrame:
    """Return a row for each sentence that matches `text`, by date."""
    quick_pattern, pattern = compile_query(text)
    documents = select_documents(context, query)

    def search_batch(batch: pa.RecordBatch) -> Columns:
        batch = batch.filter(pc.match_substring_regex(batch["clean_text"], quick_pattern))
        sentences = split_sentences(batch["clean_text"])
        is_candidate = pc.match_substring_regex(
            pa.array(sentences.texts, pa.string()), quick_pattern
        )
        candidates = np.flatnonzero(to_bool_array(is_candidate))
        indices = np.array([n for n in candidates if pattern.search(sentences.texts[n])], int)
        document_indices = sentences.document[indices]
        texts = [" ".join(sentences.texts[n].split()) for n in indices]
        return {
            "doc_id": batch["doc_id"].take(document_indices),
            "sentence_index": indices - np.searchsorted(sentences.document, document_indices),
            "sentence": texts,
            "marked": [pattern.sub(rf"{MARK}\g<0>{MARK}", sentence) for sentence in texts],
        }

    schema = {"doc_id": "string", "sentence_index": "int", "sentence": "string", "marked": "string"}
    matches = context.warehouse.map_rows(
        DOCUMENTS,
        ["doc_id", "clean_text"],
        documents["doc_id"],
        search_batch,
        schema,
        _MAX_ROWS + 1,
    )
    if len(matches) > _MAX_ROWS:
        raise UserError(f"Over {_MAX_ROWS:,} sentences match. Narrow the query or the selection.")
    rows = documents[METADATA_COLUMNS].merge(matches, "inner", "doc_id")
    return rows.sort_values(["date", "doc_id", "sentence_index"], ignore_index=True)
