"""The `embed` stage: tokens or documents -> document_vectors, word_vectors."""

from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd
from pyspark.sql import functions as F

from cbtext_spark.config.filters import DocumentFilter
from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.extras import is_extra_installed, require_extra
from cbtext_spark.hashing import compute_digest
from cbtext_spark.ingest.stage import INGEST_STAGE
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.measures.embed import embeddings
from cbtext_spark.measures.embed.embeddings import WORD_FILE
from cbtext_spark.measures.embed.tables import DOCUMENT_VECTORS, WORD_VECTORS
from cbtext_spark.measures.embed.vector_files import read_term_vectors
from cbtext_spark.measures.embed.vectors import embed_documents, list_frequent_terms, train_vectors
from cbtext_spark.measures.pretrained import distribution
from cbtext_spark.measures.pretrained.loading import ENCODER
from cbtext_spark.measures.pretrained.sources import resolve_source
from cbtext_spark.measures.tables import add_model_column, normalize_model_name
from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.runner.execution import refresh_stage
from cbtext_spark.runner.stage import EmptySummary, Stage, TableRows
from cbtext_spark.spark.batches import cache_rdd
from cbtext_spark.text.turns import TEXT_COLUMNS
from cbtext_spark.tokens.stage import TOKENIZE_STAGE
from cbtext_spark.tokens.tables import TOKENS
from cbtext_spark.warehouse.manifest import SavedEmbedding

SENTENCE = "sentence"
DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
METHODS = (*embeddings.METHODS, SENTENCE)


class EmbedStage(Stage[EmptySummary]):
    """The vectors of the saved embedding named `model`. Create it with `create_embed_stage`."""

    name = "embed"

    def __init__(self, model: str | None, model_record: SavedEmbedding, threads: int = 1) -> None:
        self.model = model
        self._model_record = model_record
        self._threads = threads
        self.command = f"embed --method {model_record.method} --name {model}" if model else "embed"

    def list_instances(self, context: RunContext) -> list[EmbedStage]:
        return [create_embed_stage(context, name) for name in context.manifest.embeddings] or [self]

    def fingerprint_settings(self, context: RunContext) -> object:
        return self._model_record.method, self._model_record.weights, self._model_record.options


class TrainedEmbedStage(EmbedStage):
    """Trains on the selected documents, and again whenever they change."""

    dependencies = (TOKENIZE_STAGE,)
    aggregate_tables = (DOCUMENT_VECTORS, WORD_VECTORS)

    def aggregate(self, context: RunContext) -> None:
        method = self._model_record.method
        tokens = context.select_documents().read_frame(TOKENS)
        term_count = tokens.agg(F.sum(F.size("tokens"))).collect()[0][0]
        seconds = term_count / embeddings.TERMS_PER_SECOND[method] / self._threads
        context.progress.start_step(f"training {method}", 0.95, seconds)
        options: dict[str, Any] = self._model_record.options | {"threads": self._threads}
        if self._model_record.source:
            terms = list_frequent_terms(tokens, options["min_count"])
            options["pretrained"] = read_term_vectors(Path(self._model_record.source), terms)
        with cache_rdd(train_vectors(tokens, method, **options)) as trained:
            if trained.isEmpty():
                raise UserError(
                    "Fewer than two terms are frequent enough to have a vector. Lower --min-count."
                )
            for index, table in enumerate(self.aggregate_tables):
                rows = add_model_column(trained.map(itemgetter(index)), self.model)
                context.overwrite_model_rows(table, str(self.model), rows)
        context.execution.rows_in = context.execution.rows_written[DOCUMENT_VECTORS.name]


class SentenceEmbedStage(EmbedStage):
    """Encodes each document's sentences with a pretrained model."""

    dependencies = (INGEST_STAGE,)
    state_tables = (WORD_VECTORS,)
    document_tables = (DOCUMENT_VECTORS,)

    def get_batch_size(self, context: RunContext) -> int:
        return distribution.compute_batch_size(context)

    def fit(self, context: RunContext) -> None:
        """Delete the word vectors of an earlier model with this name."""
        context.overwrite_model_rows(WORD_VECTORS, str(self.model), pd.DataFrame())

    def transform(self, context: RunContext, batch: DocumentBatch) -> TableRows:
        load_model = distribution.distribute_model(context, locate_encoder(self._model_record))
        vectors = embed_documents(batch.scan_table(DOCUMENTS, "doc_id", *TEXT_COLUMNS), load_model)
        yield DOCUMENT_VECTORS, add_model_column(vectors, self.model)


EMBED_STAGE = TrainedEmbedStage(None, SavedEmbedding(method="word2vec"))


def create_embed_stage(context: RunContext, name: str, threads: int = 1) -> EmbedStage:
    model_record = context.manifest.embeddings[name]
    return (SentenceEmbedStage if model_record.method == SENTENCE else TrainedEmbedStage)(
        name, model_record, threads
    )


def locate_encoder(model_record: SavedEmbedding) -> Path:
    return distribution.prepare_model(distribution.get_saved_source(model_record, ENCODER), ENCODER)


def _choose_method(model: str | Path | None) -> str:
    if model:
        return WORD_FILE if Path(model).expanduser().is_file() else SENTENCE
    return "word2vec" if is_extra_installed("gensim") else "lsa"


def _describe_word_file(context: RunContext, model: str | Path | None) -> dict[str, str]:
    if not (path := Path(model or "").expanduser().resolve()).is_file():
        raise UserError(f"--method {WORD_FILE} needs --model with a GloVe or word2vec file.")
    if context.settings.tokens.form != "lemma":
        raise UserError("Pretrained word vectors have no stems. They need tokens.form=lemma.")
    status = path.stat()
    return {"source": str(path), "weights": compute_digest(status.st_size, status.st_mtime_ns)}


def hash_token_settings(context: RunContext) -> str:
    return compute_digest(TOKENIZE_STAGE.fingerprint_settings(context))


def save_embedding(
    context: RunContext,
    method: str | None,
    model: str | Path | None,
    name: str | None,
    dimensions: int,
    min_count: int,
) -> str:
    """Record the embedding in the manifest, and return its name."""
    method = (method or _choose_method(model)).lower()
    if method not in METHODS:
        raise UserError(f"There is no method '{method}'. {suggest_name(method, METHODS)}")
    if model and method not in (SENTENCE, WORD_FILE):
        raise UserError(f"--model names a pretrained model, and {method} is trained on the corpus.")
    if not (2 <= dimensions <= 2000 and min_count >= 1):
        raise UserError("--dimensions runs from 2 to 2000, and --min-count starts at 1.")
    if method in ("word2vec", "doc2vec", WORD_FILE):
        require_extra("gensim", f"{method} (--method lsa needs none)")
    name = normalize_model_name(name or method)
    records = context.manifest.embeddings
    if not model and name in records and records[name].method == method:
        model = records[name].source
    if method == SENTENCE:
        source = resolve_source(model or DEFAULT_ENCODER)
        weights = distribution.prepare_model(source, ENCODER).name
        records[name] = SavedEmbedding(
            method=method, source=source.name, revision=source.revision, weights=weights
        )
    else:
        file: dict[str, Any] = _describe_word_file(context, model) if method == WORD_FILE else {}
        options = {"dimensions": dimensions, "min_count": min_count}
        records[name] = SavedEmbedding(
            method=method, options=options, token_settings=hash_token_settings(context), **file
        )
    return name


def apply_embedding(
    context: RunContext, name: str, selection: DocumentFilter, threads: int
) -> dict[str, Any]:
    """Compute the saved embedding `name` for `selection`, and return the command's summary."""
    if threads < 1:
        raise UserError("--threads starts at 1.")
    stage = create_embed_stage(context, name, threads)
    refresh_stage(context, stage, selection)
    return {"documents": context.count_processed_documents(stage), "model": name}
