"""Brings a warehouse that an earlier release wrote up to this one, in a writer's transaction."""

import datetime as dt
from collections.abc import Callable
from typing import Any

import pandas as pd

from cbtext_spark.config.loading import load_settings
from cbtext_spark.dtm.stage import DTM_STAGE
from cbtext_spark.dtm.tables import DTM
from cbtext_spark.ingest.read.options import ReadOptions
from cbtext_spark.ingest.reconcile.corpus import scan_documents
from cbtext_spark.ingest.stage import INGEST_STAGE
from cbtext_spark.ingest.tables import DOCUMENTS, SOURCES
from cbtext_spark.measures.pretrained.loading import TAGGER
from cbtext_spark.measures.pretrained.sources import ModelSource
from cbtext_spark.pipeline import ALL_STAGES, MAIN_STAGES
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import needs_fit
from cbtext_spark.runner.stage import Stage
from cbtext_spark.runner.upgrades import (
    adopt_migrated_records,
    apply_upgrade,
    invalidate_record,
    restore_snapshots,
)
from cbtext_spark.topics.stage import TOPICS_STAGE, describe_topics, load_topic_models
from cbtext_spark.topics.tables import TOPICS
from cbtext_spark.warehouse.manifest import FORMAT_VERSION


def list_stage_instances(context: RunContext) -> list[Stage[Any]]:
    return [instance for stage in ALL_STAGES for instance in stage.list_instances(context)]


def upgrade_warehouse(context: RunContext) -> None:
    """Migrate the format, and transform again where a stage's version changed.

    `context` has the stored settings. Without a transaction, only the records in memory change.
    """
    manifest = context.manifest
    if not context.transaction:
        adopt_migrated_records(context, list_stage_instances(context))
        return
    for version in range(manifest.format_version, FORMAT_VERSION):
        _TABLE_MIGRATIONS[version](context)
        manifest.format_version = version + 1
        manifest.needs_upgrade = True
    apply_upgrade(context, MAIN_STAGES)


def _migrate_tables_from_v1(context: RunContext) -> None:
    """Add what format 1 lacks: document snapshots, `sources`, new columns and table properties.

    The main stages transform every document again under their stored state, which repairs rows
    that release 0.1.0 could lose or repeat.
    """
    warehouse = context.warehouse
    manifest = context.manifest
    manifest.migrated_at = dt.datetime.now(dt.UTC)
    if manifest.tagger:
        manifest.tagger.weights = ModelSource(manifest.tagger.source).compute_weights_id(TAGGER)
    stages = [s for s in list_stage_instances(context) if s.record_name in manifest.stages]
    adopt_migrated_records(context, stages)
    for table in filter(warehouse.has_table, warehouse.tables.values()):
        warehouse.append_rows(
            table, pd.DataFrame(), None
        )  # publication adds columns and properties
    context.set_corpus(scan_documents(warehouse))
    training_ids = _list_training_ids(context)
    for stage in stages:
        doc_ids = None if stage in MAIN_STAGES else _list_documents_with_rows(context, stage)
        restore_snapshots(
            context, stage, doc_ids, training_ids if stage.learns_from_corpus else None
        )
    _record_sources(context)


def _list_training_ids(context: RunContext) -> set[str]:
    """Return the stored documents, except those whose row of `dtm` was added by an update."""
    record = context.manifest.stages.get(DTM_STAGE.name)
    rows = context.warehouse.read_pandas(DTM, ["doc_id", "made_by"])
    added_ids = rows["doc_id"][rows["made_by"] != record.state_id] if record else []
    return set(context.read_corpus()["doc_id"]) - set(added_ids)


def _list_documents_with_rows(context: RunContext, stage: Stage[Any]) -> set[str]:
    """Return the documents that an optional stage has processed."""
    warehouse = context.warehouse
    corpus_ids = set(context.read_corpus()["doc_id"])
    tables = [t for t in stage.tables if t.key in (("doc_id",), ("model", "doc_id"))]
    if not tables:
        return corpus_ids
    rows = warehouse.read_pandas(tables[0], [*tables[0].key, "made_by"])
    rows = rows[rows["model"] == stage.model] if stage.model else rows
    # Format 1 had one record for all models, which is evidence only for the last one that ran.
    is_last_run = rows["made_by"].eq(context.get_record(stage).state_id).all()
    if not is_last_run and set(rows["doc_id"]) != corpus_ids:
        invalidate_record(context, stage)
    if stage.document_tables and set(rows["doc_id"]) - corpus_ids:
        for table in stage.document_tables:
            warehouse.retain_rows(table, corpus_ids, stage.model)
    return set(rows["doc_id"])


def _record_sources(context: RunContext) -> None:
    """Record the bank of each file with one bank, so the stored `input.bank` cannot claim it."""
    options = ReadOptions.from_settings(context.settings.input)
    documents = context.warehouse.read_pandas(DOCUMENTS, ["source", "bank"]).drop_duplicates()
    documents["source"] = documents["source"].str.partition("!")[0]
    files = documents.drop_duplicates().drop_duplicates("source", keep=False)
    if options.bank:
        settings = [options.model_copy(update={"bank": b}).model_dump_json() for b in files["bank"]]
        rows = files.assign(size=-1, modified=-1, settings=settings)
        context.warehouse.overwrite_table(SOURCES, rows, context.get_record(INGEST_STAGE).result_id)


def _migrate_tables_from_v2(context: RunContext) -> None:
    """Add the new columns, and keep whole texts in a warehouse of the `paper` preset.

    The stages whose version changed write the rest of what format 3 adds.
    """
    warehouse = context.warehouse
    if warehouse.has_table(DOCUMENTS):
        warehouse.append_rows(DOCUMENTS, pd.DataFrame(), None)  # publication adds `turns`
    if _has_saved_model(context):
        made_by = warehouse.read_pandas(TOPICS, ["made_by"])["made_by"].iloc[0]
        warehouse.overwrite_table(
            TOPICS, describe_topics(context, load_topic_models(context)), made_by
        )
    settings = context.settings
    paper = load_settings("paper")
    if (settings.tokens.form, settings.dtm.pruning) == (paper.tokens.form, paper.dtm.pruning):
        context.settings = settings.model_copy(update={"transcripts": paper.transcripts})
        context.manifest.settings["transcripts"] = paper.transcripts.model_dump()


def _has_saved_model(context: RunContext) -> bool:
    """Return whether `topics` holds the model of the stored vocabulary and grid."""
    records = context.manifest.stages
    stages: list[Stage[Any]] = [TOPICS_STAGE, *TOPICS_STAGE.dependencies]
    return all(s.name in records for s in stages) and not needs_fit(context, TOPICS_STAGE)


_TABLE_MIGRATIONS: dict[int, Callable[[RunContext], None]] = {
    1: _migrate_tables_from_v1,
    2: _migrate_tables_from_v2,
}
