"""The `classify` stage: a classifier, documents -> sentence_classes, document_classes."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from pyspark.sql import functions as F

from cbtext_spark.ingest.stage import INGEST_STAGE
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.measures.classify import storage
from cbtext_spark.measures.classify.scoring import aggregate_classes, classify_sentences
from cbtext_spark.measures.classify.tables import DOCUMENT_CLASSES, SENTENCE_CLASSES
from cbtext_spark.measures.pretrained import distribution
from cbtext_spark.measures.pretrained.loading import CLASSIFIER
from cbtext_spark.measures.pretrained.onnx_model import load_onnx_model
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.stage import DocumentBatch, EmptySummary, Stage, TableRows
from cbtext_spark.spark.arrow import cache_frame
from cbtext_spark.warehouse.manifest import SavedClassifier


class ClassifyStage(Stage[EmptySummary]):
    """Applies the saved classifier named `model`."""

    name = "classify"
    dependencies = (INGEST_STAGE,)
    document_tables = (DOCUMENT_CLASSES, SENTENCE_CLASSES)

    def __init__(self, model: str | None = None) -> None:
        self.model = model

    @property
    def command(self) -> str:
        return f"classify --model {self.model}" if self.model else "classify --train FILE"

    def list_instances(self, context: RunContext) -> list[ClassifyStage]:
        return list(map(ClassifyStage, context.manifest.classifiers)) or [self]

    def fingerprint_settings(self, context: RunContext) -> object:
        saved = self._get_classifier(context)
        return saved.weights, saved.polar_classes

    def get_batch_size(self, context: RunContext) -> int | None:
        is_neural = self._get_classifier(context).is_neural
        return distribution.compute_batch_size(context) if is_neural else None

    def transform(self, context: RunContext, batch: DocumentBatch) -> TableRows:
        saved, documents = self._get_classifier(context), batch.read(DOCUMENTS)
        model, load_model = F.lit(self.model), create_loader(context, saved)
        with cache_frame(classify_sentences(documents, load_model, saved.is_neural)) as sentences:
            yield SENTENCE_CLASSES, sentences.withColumn("model", model)
            scores = aggregate_classes(sentences, saved.polar_classes)
            yield DOCUMENT_CLASSES, scores.withColumn("model", model)

    def _get_classifier(self, context: RunContext) -> SavedClassifier:
        return context.manifest.classifiers[str(self.model)]


CLASSIFY_STAGE = ClassifyStage()


def create_loader(context: RunContext, saved: SavedClassifier) -> Callable[[], Any]:
    """Return a function that loads the classifier on an executor."""
    if saved.is_neural:
        return distribution.distribute_model(context, _locate_network(context, saved))
    classifier = create_local_loader(context, saved)()
    broadcast = context.warehouse.spark.sparkContext.broadcast(classifier)
    return lambda: broadcast.value


def create_local_loader(context: RunContext, saved: SavedClassifier) -> Callable[[], Any]:
    """Return a function that loads the classifier in this process."""
    if saved.is_neural:
        return partial(load_onnx_model, _locate_network(context, saved))
    get_weights = partial(storage.download_weights, context.warehouse, saved)
    return cache(partial(storage.load_weights, saved, get_weights))


def _locate_network(context: RunContext, saved: SavedClassifier) -> Path:
    if saved.source:
        return distribution.prepare_model(
            distribution.get_saved_source(saved, CLASSIFIER), CLASSIFIER
        )
    return storage.extract_network(
        saved, partial(storage.download_weights, context.warehouse, saved)
    )
