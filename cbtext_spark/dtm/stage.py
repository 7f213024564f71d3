"""The `dtm` stage: tokens -> vocabulary, dtm."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import partial

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel

from cbtext_spark.config.loading import fingerprint_settings
from cbtext_spark.dtm import matrix, terms
from cbtext_spark.dtm.tables import DTM, POOLED, PRUNING_TERMS, VOCABULARY
from cbtext_spark.errors import UserError
from cbtext_spark.ingest.stage import INGEST_STAGE
from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.runner.stage import Stage, TableRows
from cbtext_spark.spark.batches import Batches, cache_rdd
from cbtext_spark.tokens.stage import TOKENIZE_STAGE
from cbtext_spark.tokens.tables import TOKENS


class ScopeSummary(matrix.MatrixStatistics):
    terms: int
    fitted_documents: int


class DtmSummary(BaseModel):
    scopes: dict[str, ScopeSummary]
    unmodelled: dict[str, str]  # the reason for each bank without a model

    @property
    def fitted_sizes(self) -> dict[str, int]:
        return {scope: summary.fitted_documents for scope, summary in self.scopes.items()}


class DtmStage(Stage[DtmSummary]):
    name = "dtm"
    dependencies = (TOKENIZE_STAGE,)
    summary_type = DtmSummary
    state_tables = (VOCABULARY,)
    document_tables = (DTM,)
    learns_from_corpus = True
    fit_writes_documents = True

    def fingerprint_settings(self, context: RunContext) -> object:
        topics = context.settings.topics
        return fingerprint_settings(context.settings.dtm), topics.per_bank and topics.min_documents

    def fit(self, context: RunContext) -> DtmSummary:
        warehouse = context.warehouse
        settings = context.settings.dtm
        sizes, unmodelled = _count_scope_documents(context)
        corpus = DocumentBatch(warehouse, None)
        tokens = scan_scoped_tokens(context, corpus, sizes)
        with ExitStack() as caches:
            context.progress.start_step("counting terms", 0.5)
            if settings.pruning == "tfidf_median":
                frequent_terms = terms.count_terms(tokens).map(
                    lambda t: t.filter(pc.field("doc_freq") > 1)
                )
                context.overwrite_table(PRUNING_TERMS, frequent_terms)
                tokens = caches.enter_context(
                    cache_rdd(tokens.flatMap(load_pruner(context, sizes)))
                )
            elif warehouse.has_table(PRUNING_TERMS):
                context.overwrite_table(PRUNING_TERMS, pd.DataFrame())
            vocabulary = terms.choose_vocabulary(terms.count_terms(tokens), sizes, settings)
            if vocabulary.empty:
                raise _build_empty_vocabulary_error(context)
            context.progress.start_step("vectorizing", 0.5)
            vectors = matrix.vectorize_tokens(warehouse.spark, tokens, vocabulary)
            caches.callback(vectors.persist().unpersist)
            vocabulary = matrix.add_idf(vectors, vocabulary)
            rows = matrix.build_dtm_rows(vectors, vocabulary, settings.held_out, ())
            context.overwrite_table(DTM, rows)
        context.overwrite_table(VOCABULARY, vocabulary)
        term_counts = vocabulary["scope"].value_counts().to_dict()
        scopes = {
            scope: ScopeSummary(
                **dict(size), terms=term_counts[scope], fitted_documents=sizes[scope]
            )
            for scope, size in matrix.measure_scopes(corpus).items()
            if size.training and term_counts[scope] > 1
        }
        if not scopes:
            raise _build_empty_vocabulary_error(context)
        unmodelled |= {scope: "no vocabulary" for scope in sizes if scope not in scopes}
        return DtmSummary(scopes=scopes, unmodelled=unmodelled)

    def transform(self, context: RunContext, batch: DocumentBatch) -> TableRows:
        """Yield the rows of `dtm`; a document that was added after the fit is held out."""
        sizes = context.get_summary(self).fitted_sizes
        tokens = scan_scoped_tokens(context, batch, sizes).flatMap(load_pruner(context, sizes))
        vocabulary = context.warehouse.read_pandas(VOCABULARY)
        vectors = matrix.vectorize_tokens(context.warehouse.spark, tokens, vocabulary)
        added_ids = set(batch.doc_ids or context.read_corpus()["doc_id"])
        added_ids -= context.read_training_ids(self)
        yield (
            DTM,
            matrix.build_dtm_rows(vectors, vocabulary, context.settings.dtm.held_out, added_ids),
        )


DTM_STAGE = DtmStage()


def assign_scopes(tokens: pa.RecordBatch, per_bank: bool, scopes: list[str]) -> pa.RecordBatch:
    """Return `scope`, `doc_id` and `tokens` for the rows of `tokens` that belong to `scopes`."""
    scope = tokens["bank"] if per_bank else pa.repeat(POOLED, len(tokens))
    rows = tokens.select(["doc_id", "tokens"]).append_column("scope", scope)
    return rows.filter(pc.is_in(scope, pa.array(scopes, pa.string()))) if per_bank else rows


def scan_scoped_tokens(context: RunContext, batch: DocumentBatch, scopes: Iterable[str]) -> Batches:
    assign_scope = partial(
        assign_scopes, per_bank=context.settings.topics.per_bank, scopes=list(scopes)
    )
    return (
        batch.scan_table(TOKENS, *TOKENS.names).map(assign_scope).filter(lambda rows: len(rows) > 0)
    )


def read_scope_terms(context: RunContext) -> dict[str, list[str]]:
    """Return each scope's terms, by term id."""
    vocabulary = context.warehouse.read_pandas(VOCABULARY, ["scope", "term_id", "term"])
    return {scope: terms.tolist() for scope, terms in vocabulary.groupby("scope")["term"]}


def load_pruner(
    context: RunContext, sizes: dict[str, int]
) -> Callable[[pa.RecordBatch], Iterable[pa.RecordBatch]]:
    """Return the function that applies `dtm.pruning` to a batch of scoped tokens."""
    if context.settings.dtm.pruning != "tfidf_median":
        return lambda batch: [batch]
    frequent_terms = context.warehouse.stream_batches(PRUNING_TERMS, PRUNING_TERMS.names).read_all()
    return terms.MedianPruner(frequent_terms, sizes)


def _count_scope_documents(context: RunContext) -> tuple[dict[str, int], dict[str, str]]:
    """Return the size of each scope that gets a model, and the reason for each that does not."""
    settings = context.settings.topics
    corpus = context.get_summary(INGEST_STAGE)
    if not settings.per_bank:
        return {POOLED: corpus.documents}, {}
    counts = {bank: coverage.documents for bank, coverage in corpus.banks.items()}
    sizes = {bank: count for bank, count in counts.items() if count >= settings.min_documents}
    if not sizes:
        raise UserError(
            f"No bank has the {settings.min_documents} documents that a per-bank model needs. "
            "Lower topics.min_documents, or set topics.per_bank=false."
        )
    return sizes, {
        bank: f"{count} documents" for bank, count in counts.items() if bank not in sizes
    }


def _build_empty_vocabulary_error(context: RunContext) -> UserError:
    document_count = context.get_summary(INGEST_STAGE).documents
    return UserError(
        f"Pruning left no vocabulary to train on in {document_count:,} documents. "
        "Lower dtm.min_df, raise dtm.max_df, or add documents."
    )
