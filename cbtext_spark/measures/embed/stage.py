"""The `embed` stage: tokens or documents -> document_vectors, word_vectors."""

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
from cbtext_spark.measures.tables import normalize_model_name
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.execution import refresh_stage
from cbtext_spark.runner.stage import DocumentBatch, EmptySummary, Stage, TableRows
from cbtext_spark.spark.arrow import cache_frame
from cbtext_spark.tokens.stage import TOKENIZE_STAGE
from cbtext_spark.tokens.tables import TOKENS
from cbtext_spark.warehouse.manifest import SavedEmbedding

SENTENCE, DEFAULT_ENCODER = "sentence", "sentence-transformers/all-MiniLM-L6-v2"
METHODS = (*embeddings.METHODS, SENTENCE)


class EmbedStage(Stage[EmptySummary]):
    """The vectors of the saved embedding named `model`. Create it with `create_embed_stage`."""

    name = "embed"

    def __init__(self, model: str | None, saved: SavedEmbedding, threads: int = 1) -> None:
        self.model, self._saved, self._threads = model, saved, threads

    @property
    def command(self) -> str:
        return f"embed --method {self._saved.method} --name {self.model}" if self.model else "embed"

    def list_instances(self, context: RunContext) -> list[EmbedStage]:
        return [create_embed_stage(context, name) for name in context.manifest.embeddings] or [self]

    def fingerprint_settings(self, context: RunContext) -> object:
        return self._saved.method, self._saved.weights, self._saved.options


class TrainedEmbedStage(EmbedStage):
    """Trains on the selected documents, and again whenever they change."""

    dependencies = (TOKENIZE_STAGE,)
    aggregate_tables = (DOCUMENT_VECTORS, WORD_VECTORS)

    def aggregate(self, context: RunContext) -> None:
        method, tokens = self._saved.method, context.select_documents().read(TOKENS)
        term_count = tokens.agg(F.sum(F.size("tokens"))).collect()[0][0]
        seconds = term_count / embeddings.TERMS_PER_SECOND[method] / self._threads
        context.progress.start_step(f"training {method}", 0.95, seconds)
        options: dict[str, Any] = self._saved.options | {"threads": self._threads}
        if self._saved.source:
            terms = list_frequent_terms(tokens, options["min_count"])
            options["pretrained"] = read_term_vectors(Path(self._saved.source), terms)
        trained = train_vectors(tokens, method, **options)
        with cache_frame(trained.withColumn("model", F.lit(self.model))) as vectors:
            if not (document_count := vectors.dropna(subset="doc_id").count()):
                raise UserError(
                    "Fewer than two terms are frequent enough to have a vector. Lower --min-count."
                )
            for table in self.aggregate_tables:
                context.overwrite_model_rows(
                    table, str(self.model), vectors.dropna(subset=table.key[1])
                )
        context.execution.rows_in = document_count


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
        load_model = distribution.distribute_model(context, locate_encoder(self._saved))
        vectors = embed_documents(batch.read(DOCUMENTS), load_model)
        yield DOCUMENT_VECTORS, vectors.withColumn("model", F.lit(self.model))


EMBED_STAGE = TrainedEmbedStage(None, SavedEmbedding(method="word2vec"))


def create_embed_stage(context: RunContext, name: str, threads: int = 1) -> EmbedStage:
    saved = context.manifest.embeddings[name]
    return (SentenceEmbedStage if saved.method == SENTENCE else TrainedEmbedStage)(
        name, saved, threads
    )


def locate_encoder(saved: SavedEmbedding) -> Path:
    return distribution.prepare_model(distribution.get_saved_source(saved, ENCODER), ENCODER)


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


def run_embedding(
    context: RunContext,
    selection: DocumentFilter,
    *,
    method: str | None,
    model: str | Path | None,
    name: str | None,
    dimensions: int,
    min_count: int,
    threads: int,
) -> dict[str, Any]:
    """Save the embedding under `name`, compute it for `selection`, and return the summary."""
    method = (method or _choose_method(model)).lower()
    if method not in METHODS:
        raise UserError(f"There is no method '{method}'. {suggest_name(method, METHODS)}")
    if model and method not in (SENTENCE, WORD_FILE):
        raise UserError(f"--model names a pretrained model, and {method} is trained on the corpus.")
    if not (2 <= dimensions <= 2000 and min_count >= 1 and threads >= 1):
        raise UserError("--dimensions runs from 2 to 2000; --min-count and --threads start at 1.")
    if method in ("word2vec", "doc2vec", WORD_FILE):
        require_extra("gensim", f"{method} (--method lsa needs none)")
    name, saved = normalize_model_name(name or method), context.manifest.embeddings
    if not model and name in saved and saved[name].method == method:
        model = saved[name].source
    if method == SENTENCE:
        source = resolve_source(model or DEFAULT_ENCODER)
        weights = distribution.prepare_model(source, ENCODER).name
        saved[name] = SavedEmbedding(
            method=method, source=source.name, revision=source.revision, weights=weights
        )
    else:
        file: dict[str, Any] = _describe_word_file(context, model) if method == WORD_FILE else {}
        options = {"dimensions": dimensions, "min_count": min_count}
        saved[name] = SavedEmbedding(
            method=method, options=options, token_settings=hash_token_settings(context), **file
        )
    refresh_stage(context, stage := create_embed_stage(context, name, threads), selection)
    return {"documents": context.count_processed_documents(stage), "model": name}
