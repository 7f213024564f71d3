"""The `classify` stage: a classifier, documents -> sentence_classes, document_classes."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from cbtext_spark.ingest.stage import INGEST_STAGE
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.measures.classify import storage
from cbtext_spark.measures.classify.scoring import aggregate_classes, predict_classes
from cbtext_spark.measures.classify.tables import DOCUMENT_CLASSES, SENTENCE_CLASSES
from cbtext_spark.measures.pretrained import distribution
from cbtext_spark.measures.pretrained.loading import CLASSIFIER
from cbtext_spark.measures.pretrained.onnx_model import load_onnx_model
from cbtext_spark.measures.pretrained.sentence_inference import map_sentences
from cbtext_spark.measures.tables import add_model_column
from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.runner.stage import EmptySummary, Stage, TableRows
from cbtext_spark.spark.batches import cache_rdd
from cbtext_spark.text.turns import TEXT_COLUMNS
from cbtext_spark.warehouse.manifest import SavedClassifier


class ClassifyStage(Stage[EmptySummary]):
    """Applies the saved classifier named `model`."""

    name = "classify"
    dependencies = (INGEST_STAGE,)
    document_tables = (DOCUMENT_CLASSES, SENTENCE_CLASSES)

    def __init__(self, model: str | None = None) -> None:
        self.model = model
        self.command = f"classify --model {model}" if model else "classify --train FILE"

    def list_instances(self, context: RunContext) -> list[ClassifyStage]:
        return list(map(ClassifyStage, context.manifest.classifiers)) or [self]

    def fingerprint_settings(self, context: RunContext) -> object:
        model_record = self._get_classifier(context)
        return model_record.weights, model_record.polar_classes

    def get_batch_size(self, context: RunContext) -> int | None:
        is_neural = self._get_classifier(context).is_neural
        return distribution.compute_batch_size(context) if is_neural else None

    def transform(self, context: RunContext, batch: DocumentBatch) -> TableRows:
        model_record = self._get_classifier(context)
        load_model = create_loader(context, model_record)
        documents = batch.scan_table(DOCUMENTS, "doc_id", *TEXT_COLUMNS)
        classes = map_sentences(
            documents, lambda texts: predict_classes(load_model(), texts), model_record.is_neural
        )
        with cache_rdd(classes):
            yield SENTENCE_CLASSES, add_model_column(classes, self.model)
            scores = aggregate_classes(classes, model_record.polar_classes)
            yield DOCUMENT_CLASSES, add_model_column(scores, self.model)

    def _get_classifier(self, context: RunContext) -> SavedClassifier:
        return context.manifest.classifiers[str(self.model)]


CLASSIFY_STAGE = ClassifyStage()


def create_loader(context: RunContext, model_record: SavedClassifier) -> Callable[[], Any]:
    """Return a function that loads the classifier on an executor."""
    if model_record.is_neural:
        return distribution.distribute_model(context, _locate_network(context, model_record))
    classifier = create_local_loader(context, model_record)()
    broadcast = context.warehouse.spark.sparkContext.broadcast(classifier)
    return lambda: broadcast.value


def create_local_loader(context: RunContext, model_record: SavedClassifier) -> Callable[[], Any]:
    """Return a function that loads the classifier in this process."""
    if model_record.is_neural:
        return partial(load_onnx_model, _locate_network(context, model_record))
    get_weights = partial(storage.download_weights, context.warehouse, model_record)
    return cache(partial(storage.load_weights, model_record, get_weights))


def _locate_network(context: RunContext, model_record: SavedClassifier) -> Path:
    if model_record.source:
        return distribution.prepare_model(
            distribution.get_saved_source(model_record, CLASSIFIER), CLASSIFIER
        )
    return storage.extract_network(
        model_record, partial(storage.download_weights, context.warehouse, model_record)
    )
