"""The `entities` stage: documents -> entities, document_speakers, entity_counts."""

import re
from functools import partial
from pathlib import Path
from typing import Any

from pyspark.sql import functions as F

from cbtext_spark.config.filters import DocumentFilter
from cbtext_spark.errors import UserError
from cbtext_spark.extras import require_extra
from cbtext_spark.ingest.reconcile.aliases import load_bank_registry
from cbtext_spark.ingest.stage import INGEST_STAGE
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.measures.entities import extraction
from cbtext_spark.measures.entities.spacy_tagger import (
    find_spacy_pipeline,
    load_spacy_tagger,
    save_entity_components,
)
from cbtext_spark.measures.entities.tables import DOCUMENT_SPEAKERS, ENTITIES, ENTITY_COUNTS
from cbtext_spark.measures.entities.tagging import ENTITY_TYPES, get_entity_type
from cbtext_spark.measures.pretrained import distribution
from cbtext_spark.measures.pretrained.conversion import ensure_cached
from cbtext_spark.measures.pretrained.loading import TAGGER
from cbtext_spark.measures.pretrained.onnx_model import load_onnx_model
from cbtext_spark.measures.pretrained.sources import ModelSource, resolve_source
from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.runner.execution import refresh_stage
from cbtext_spark.runner.stage import EmptySummary, Stage, TableRows
from cbtext_spark.warehouse.manifest import SavedTagger

DEFAULT_TAGGER = "dslim/distilbert-NER"
_SUMMARY_ENTITY_COUNT = 12


class EntitiesStage(Stage[EmptySummary]):
    name = "entities"
    version = 2
    word_lists = ("entity_aliases.txt", "banks.txt")
    dependencies = (INGEST_STAGE,)
    document_tables = (ENTITIES, DOCUMENT_SPEAKERS)
    aggregate_tables = (ENTITY_COUNTS,)

    def fingerprint_settings(self, context: RunContext) -> object:
        tagger = context.manifest.tagger
        return tagger and tagger.weights, INGEST_STAGE.fingerprint_settings(context)

    def get_batch_size(self, context: RunContext) -> int:
        return distribution.compute_batch_size(context)

    def transform(self, context: RunContext, batch: DocumentBatch) -> TableRows:
        assert context.manifest.tagger
        directory = _prepare_tagger(distribution.get_saved_source(context.manifest.tagger, TAGGER))
        load_model = load_spacy_tagger if find_spacy_pipeline(directory) else load_onnx_model
        loader = distribution.distribute_model(context, directory, load_model)
        banks = load_bank_registry(context.settings)
        yield ENTITIES, extraction.extract_entities(batch, loader, banks)
        yield DOCUMENT_SPEAKERS, extraction.extract_speakers(batch, banks)

    def aggregate(self, context: RunContext) -> None:
        read_frame = context.warehouse.read_frame
        context.overwrite_table(
            ENTITY_COUNTS, extraction.count_entities(read_frame(ENTITIES), read_frame(DOCUMENTS))
        )


ENTITIES_STAGE = EntitiesStage()


def _prepare_tagger(source: ModelSource) -> Path:
    if pipeline := find_spacy_pipeline(source.name):
        require_extra("spacy", "a spaCy pipeline")
        save_pipeline = partial(save_entity_components, pipeline)
        return ensure_cached(source.compute_weights_id(TAGGER), save_pipeline)
    return distribution.prepare_model(source, TAGGER)


def run_tagger(
    context: RunContext, selection: DocumentFilter, model: str | Path | None
) -> dict[str, Any]:
    """Tag `selection` with `model`, or with the last one used; return the command's summary."""
    previous = context.manifest.tagger
    name = model or (previous.source if previous else DEFAULT_TAGGER)
    pipeline = find_spacy_pipeline(name)
    if not pipeline and re.fullmatch(r"[a-z]{2}_(core|ent)_\w+", str(name)):
        raise UserError(
            f"The spaCy pipeline {name} is not installed. Run: python -m spacy download {name}"
        )
    directory = _prepare_tagger(source := resolve_source(pipeline or name))
    if not any(map(get_entity_type, distribution.read_labels(directory))):
        raise UserError(f"{source.name} has none of the labels {', '.join(ENTITY_TYPES)}.")
    context.manifest.tagger = SavedTagger(
        source=source.name, revision=source.revision, weights=directory.name
    )
    refresh_stage(context, ENTITIES_STAGE, selection)
    counts = context.warehouse.read_frame(ENTITY_COUNTS)
    totals = counts.groupBy("type", "name").agg(F.sum("mentions").alias("mentions"))
    top = totals.orderBy(F.desc("mentions"), "name").head(_SUMMARY_ENTITY_COUNT)
    return {
        "documents": context.count_processed_documents(ENTITIES_STAGE),
        "most_mentioned": [row.asDict() for row in top],
    }
