"""The `tokenize` stage: documents -> tokens, phrases, names."""

from contextlib import AbstractContextManager

import pandas as pd
import pyarrow as pa
from pydantic import BaseModel

from cbtext_spark.config.loading import fingerprint_settings
from cbtext_spark.config.settings import TokenSettings
from cbtext_spark.ingest.chunked_texts import ChunkedTexts, scan_chunked_texts
from cbtext_spark.ingest.reconcile.aliases import load_bank_registry
from cbtext_spark.ingest.stage import INGEST_STAGE
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.runner.stage import Stage, TableRows
from cbtext_spark.spark.batches import Batches
from cbtext_spark.tokens.annotators import has_spark_nlp
from cbtext_spark.tokens.tables import NAMES, PHRASES, TOKENS
from cbtext_spark.tokens.tokenizer import TokenizerState, tokenize_documents, tokenize_locally


class TokenizeSummary(BaseModel):
    phrases: int


class TokenizeStage(Stage[TokenizeSummary]):
    name = "tokenize"
    word_lists = ("stop_words.txt", "lemma_overrides.txt")
    dependencies = (INGEST_STAGE,)
    summary_type = TokenizeSummary
    state_tables = (PHRASES, NAMES)
    document_tables = (TOKENS,)
    learns_from_corpus = True
    fit_writes_documents = True

    def fingerprint_settings(self, context: RunContext) -> object:
        return fingerprint_settings(context.settings.tokens)

    def fit(self, context: RunContext) -> TokenizeSummary:
        with _open_tokens(context, DocumentBatch(context.warehouse, None), None) as (tokens, state):
            context.overwrite_table(TOKENS, tokens)
        context.overwrite_table(PHRASES, state.phrases)
        context.overwrite_table(NAMES, pd.DataFrame({"name": state.names}))
        return TokenizeSummary(phrases=len(state.phrases))

    def transform(self, context: RunContext, batch: DocumentBatch) -> TableRows:
        state = load_tokenizer_state(context)
        with _open_tokens(context, batch, state) as (tokens, _):
            yield TOKENS, tokens


TOKENIZE_STAGE = TokenizeStage()


def load_tokenizer_state(context: RunContext) -> TokenizerState:
    read_pandas = context.warehouse.read_pandas
    return TokenizerState(read_pandas(NAMES)["name"].tolist(), read_pandas(PHRASES))


def tokenize_batch(context: RunContext, documents: ChunkedTexts) -> pa.RecordBatch:
    """Return the rows of `tokens` for unstored `documents`, under the fitted state."""
    return tokenize_locally(documents, _resolve_settings(context), load_tokenizer_state(context))


def _open_tokens(
    context: RunContext, batch: DocumentBatch, state: TokenizerState | None
) -> AbstractContextManager[tuple[Batches, TokenizerState]]:
    uses_spark_nlp = has_spark_nlp(context.warehouse.spark)
    context.execution.implementation = "spark-nlp" if uses_spark_nlp else "built-in"
    speakers = [] if state else context.warehouse.read_pandas(DOCUMENTS, ["speaker"])["speaker"]
    return tokenize_documents(
        context.warehouse.spark,
        scan_chunked_texts(context, batch),
        _resolve_settings(context),
        state,
        {speaker for speaker in speakers if isinstance(speaker, str)},
        context.progress.start_step,
    )


def _resolve_settings(context: RunContext) -> TokenSettings:
    """Return the command's settings, with canonical bank names."""
    banks = load_bank_registry(context.settings)
    stop_words: dict[str, list[str]] = {}
    for bank, words in context.settings.tokens.bank_stop_words.items():
        stop_words.setdefault(banks.canonicalize_name(bank), []).extend(words)
    return context.settings.tokens.model_copy(update={"bank_stop_words": stop_words})
