"""Search for the words or documents nearest to a query."""

from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from cbtext_spark.config.filters import DocumentFilter
from cbtext_spark.dtm.stage import DTM_STAGE
from cbtext_spark.dtm.tables import DTM, VOCABULARY
from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.ingest.chunked_texts import ChunkedTexts
from cbtext_spark.ingest.stage import INGEST_STAGE
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.measures.embed.embeddings import infer_text_vector, normalize_vectors
from cbtext_spark.measures.embed.stage import (
    METHODS,
    SENTENCE,
    create_embed_stage,
    hash_token_settings,
    locate_encoder,
)
from cbtext_spark.measures.embed.tables import DOCUMENT_VECTORS, WORD_VECTORS
from cbtext_spark.measures.embed.vectors import embed_query
from cbtext_spark.measures.pretrained.onnx_model import load_onnx_model
from cbtext_spark.measures.similar.tfidf import compute_tfidf_cosines, count_pruned_terms
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import require_fresh
from cbtext_spark.tokens.stage import TOKENIZE_STAGE, tokenize_batch
from cbtext_spark.warehouse.manifest import SavedEmbedding

TFIDF = "tfidf"


def find_nearest(
    context: RunContext,
    selection: DocumentFilter,
    word: str | None,
    doc: str | None,
    text: str | None,
    by: str | None,
) -> pd.DataFrame:
    """Return the terms by nearness to `word`, or the documents by nearness to `doc` or `text`."""
    if sum(bool(query and query.strip()) for query in (word, doc, text)) != 1:
        raise UserError("Give one of --word, --doc, --text and --previous.")
    if word:
        embeddings = context.manifest.embeddings
        names = [name for name in embeddings if embeddings[name].method != SENTENCE]
        default = names[0] if names and "word2vec" not in names else "word2vec"
        rows = _compare_words(context, word, by or default).reset_index(name="cosine")
    else:
        cosines = (
            _compare_by_tfidf(context, doc, text)
            if by in (None, TFIDF)
            else _compare_by_embedding(context, str(by), doc, text)
        )
        columns = ["doc_id", "bank", "date", "speaker", "title", "kind"]
        rows = selection.select_rows(context.warehouse.read_pandas(DOCUMENTS, columns))
        rows = rows[rows["doc_id"] != doc].drop(columns="kind")
        rows = rows.join(cosines.rename("cosine"), "doc_id", "inner")
    order = ["cosine", rows.columns[0]]
    return rows.sort_values(order, ascending=[False, True], ignore_index=True)


def _get_embedding(context: RunContext, name: str, needs_terms: bool) -> SavedEmbedding:
    embeddings = context.manifest.embeddings
    if name not in embeddings:
        is_method = name in METHODS
        hint = (
            f"Run: cbtext embed --method {name}"
            if is_method
            else suggest_name(name, {*embeddings, *METHODS})
        )
        raise UserError(f"There is no embedding '{name}'. {hint}")
    if needs_terms and embeddings[name].token_settings not in (None, hash_token_settings(context)):
        raise UserError(
            f"{name} was trained under other settings of `tokens`. Run `cbtext embed` again."
        )
    return embeddings[name]


def _tokenize_query(context: RunContext, text: str) -> list[str]:
    require_fresh(context, TOKENIZE_STAGE)
    document = pa.record_batch(
        {"doc_id": [""], "bank": [""], "clean_text": [" ".join(text.split())]}
    )
    return list(tokenize_batch(context, ChunkedTexts.from_rows(document))["tokens"][0].as_py())


def _get_document_row(rows: pd.DataFrame, doc_id: str, description: str) -> pd.Series:
    if rows.empty:
        raise UserError(
            f"No document with the doc_id '{doc_id}' has {description}. See: cbtext show documents"
        )
    return rows.iloc[0]


def _read_word_vectors(context: RunContext, name: str) -> pd.DataFrame:
    is_of_model = pc.field("model") == name
    parts = context.warehouse.map_batches(
        WORD_VECTORS, WORD_VECTORS.names, None, lambda batch: batch.filter(is_of_model)
    )
    return pa.Table.from_batches(parts).to_pandas().set_index("term")


def _compute_cosines(vectors: pd.Series, query: NDArray) -> pd.Series:
    matrix = np.reshape(vectors.tolist(), (len(vectors), len(query)))
    return pd.Series(normalize_vectors(matrix) @ normalize_vectors(query), vectors.index, float)


def _require_known_term(terms: Iterable[str], vocabulary: Iterable[str]) -> None:
    if not set(terms) & set(vocabulary):
        raise UserError("No word of the query is in the vocabulary. Use other words.")


def _compare_words(context: RunContext, word: str, name: str) -> pd.Series:
    if _get_embedding(context, name, needs_terms=True).method == SENTENCE:
        raise UserError(f"{name} has no word vectors. Run: cbtext embed")
    vectors = _read_word_vectors(context, name)["vector"]
    vocabulary = set(vectors.index)
    term = "_".join(word.lower().split())
    if (
        term not in vocabulary
        and (term := "_".join(_tokenize_query(context, word))) not in vocabulary
    ):
        hint = "".join(
            f" Did you mean '{m}'?" for m in get_close_matches(word.lower(), vocabulary, 1)
        )
        raise UserError(
            f"'{word}' is not in the vocabulary of {name}: it is too rare, or a stop word.{hint}"
        )
    return _compute_cosines(vectors.drop(term), vectors[term])


def _compare_by_tfidf(context: RunContext, doc_id: str | None, text: str | None) -> pd.Series:
    require_fresh(context, DTM_STAGE)
    warehouse = context.warehouse
    vocabulary = context.warehouse.read_pandas(VOCABULARY)
    if doc_id:
        row = _get_document_row(
            warehouse.read_pandas(DTM, None, [doc_id]), doc_id, "a row in `dtm`"
        )
        terms = vocabulary["term"][vocabulary["scope"] == row["scope"]].iloc[row["term_ids"]]
        query = dict(zip(terms, row["counts"], strict=True))
    else:
        query = dict(Counter(_tokenize_query(context, str(text))))
    pruned = count_pruned_terms(warehouse, sorted(query.keys() - set(vocabulary["term"].tolist())))
    _require_known_term(query, [*vocabulary["term"].tolist(), *pruned["term"].unique()])
    document_count = context.get_summary(INGEST_STAGE).documents
    return compute_tfidf_cosines(warehouse, vocabulary, query, pruned, document_count)


def _compare_by_embedding(
    context: RunContext, name: str, doc_id: str | None, text: str | None
) -> pd.Series:
    embeddings = _get_embedding(context, name, needs_terms=not doc_id)
    warehouse = context.warehouse
    require_fresh(context, create_embed_stage(context, name))
    if doc_id:
        rows = warehouse.read_pandas(DOCUMENT_VECTORS, None, [doc_id])
        query = _get_document_row(rows[rows["model"] == name], doc_id, f"a vector by {name}")[
            "vector"
        ]
    elif embeddings.method == SENTENCE:
        query = embed_query(load_onnx_model(locate_encoder(embeddings)), str(text))
    else:
        word_vectors = _read_word_vectors(context, name)
        _require_known_term(terms := _tokenize_query(context, str(text)), word_vectors.index)
        query = infer_text_vector(embeddings.method, terms, word_vectors)

    def compare_batch(batch: pa.RecordBatch) -> pd.Series:
        rows = batch.filter(pc.field("model") == name).to_pandas()
        return _compute_cosines(rows.set_index("doc_id")["vector"], query)

    columns = ["model", "doc_id", "vector"]
    return pd.concat(warehouse.map_batches(DOCUMENT_VECTORS, columns, None, compare_batch))
