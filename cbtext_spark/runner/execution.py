"""Incremental execution of stages.

A stage is fitted if its settings or its upstream state changed. It then transforms the documents
whose rows are missing or outdated, deletes the rows of documents that are gone, and aggregates.
"""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from cbtext_spark.config.filters import ALL_DOCUMENTS, DocumentFilter
from cbtext_spark.errors import UserError
from cbtext_spark.hashing import compute_digest
from cbtext_spark.runner import freshness
from cbtext_spark.runner.context import RunContext, StageExecution
from cbtext_spark.runner.run_log import log_stage
from cbtext_spark.runner.stage import Stage
from cbtext_spark.warehouse.manifest import StageRecord


def refresh_stage(
    context: RunContext, stage: Stage[Any], selection: DocumentFilter = ALL_DOCUMENTS
) -> None:
    """Run `stage` on `selection`, after its dependencies, unless it is already up to date."""
    for dependency in stage.get_dependencies(context):
        refresh_stage(context, dependency)
    if not (freshness.matches_record(context, stage) and _is_covered(context, stage, selection)):
        run_stage(context, stage, selection)


def request_refit(context: RunContext, stages: Iterable[Stage[Any]] | None = None) -> None:
    """Invalidate the state that `stages` and their dependencies learned from another corpus.

    If `stages` is None, this applies to every stage.
    """
    records = context.manifest.stages
    for name in records if stages is None else _list_record_names(context, stages) & records.keys():
        if records[name].training_snapshot_id not in (None, context.manifest.corpus_id):
            records[name].fit_key = ""


def _list_record_names(context: RunContext, stages: Iterable[Stage[Any]]) -> set[str]:
    names = set()
    for stage in stages:
        names |= {stage.record_name, *_list_record_names(context, stage.get_dependencies(context))}
    return names


def _is_covered(context: RunContext, stage: Stage[Any], selection: DocumentFilter) -> bool:
    record = context.get_record(stage)
    is_incremental = bool(stage.document_tables)
    return record.version == freshness.compute_version(stage) and (
        selection in record.selections or is_incremental and ALL_DOCUMENTS in record.selections
    )


def run_stage(
    context: RunContext, stage: Stage[Any], selection: DocumentFilter = ALL_DOCUMENTS
) -> None:
    """Run `stage`, whose dependencies must be fresh, and save a checkpoint."""
    manifest = context.manifest
    version = freshness.compute_version(stage)
    fit_key = freshness.compute_fit_key(context, stage)
    needs_fit = freshness.needs_fit(context, stage)
    if needs_fit and stage.state_tables and not context.allows_fit:
        raise UserError(
            f"The {stage.name} stage must be fitted again, since a setting or the corpus has "
            f"changed, and `{context.reason}` never fits. First run: cbtext index"
        )
    record = manifest.stages.get(stage.record_name, StageRecord()).model_copy(deep=True)
    upstream_key = freshness.compute_row_key(context, stage, fit_key, version)
    result_id = compute_digest(upstream_key, manifest.corpus_id, selection.model_dump())
    context.execution = StageExecution(result_id, selection)
    with log_stage(context, stage):
        context.validate_environment()
        if _accept_external_changes(context, stage):
            record.snapshot_id = None
        if needs_fit:
            _fit_stage(context, stage, record, fit_key)
        elif record.corpus_id not in (None, manifest.corpus_id):
            record.update_count += 1
        row_key = freshness.compute_row_key(context, stage, record.state_id, version)
        if record.row_key != row_key:
            record.snapshot_id = None
            record.selections = []
        if needs_fit and stage.fit_writes_documents:
            record.snapshot_id = manifest.corpus_id
        record.row_key = row_key
        record.version = version
        if stage.document_tables:
            _transform_documents(context, stage, record, selection)
        else:
            record.selections = [selection]
        if (summary := stage.aggregate(context)) is not None:
            record.summary = summary.model_dump(mode="json")
        if not stage.document_tables or needs_fit and stage.fit_writes_documents:
            context.execution.rows_in = context.execution.rows_in or len(context.read_corpus())
        record.corpus_id = manifest.corpus_id
        record.result_id = context.execution.result_id
        manifest.stages[stage.record_name] = record
    context.save_checkpoint()


def _accept_external_changes(context: RunContext, stage: Stage[Any]) -> bool:
    """Return whether another tool changed or deleted a table of `stage`, and account for it."""
    warehouse = context.warehouse
    changed = [t for t in stage.tables if warehouse.is_modified(t) or not warehouse.has_table(t)]
    for table in changed:
        warehouse.accept_version(table)
    for name, record in context.manifest.stages.items() if changed else ():
        if name.partition(":")[0] == stage.name:  # every model's rows are in the same tables
            record.snapshot_id = record.corpus_id = None
    return bool(changed)


def _fit_stage(context: RunContext, stage: Stage[Any], record: StageRecord, fit_key: str) -> None:
    summary = stage.fit(context)
    record.fit_key = fit_key
    record.update_count = 0
    record.training_snapshot_id = context.manifest.corpus_id if stage.learns_from_corpus else None
    record.state_id = compute_digest(fit_key, record.training_snapshot_id)
    if summary is not None:
        record.summary = summary.model_dump(mode="json")
        record.state_id = stage.compute_state_id(summary) or record.state_id


def _transform_documents(
    context: RunContext, stage: Stage[Any], record: StageRecord, selection: DocumentFilter
) -> None:
    """Make the stage's rows current for `selection` and for every earlier selection."""
    warehouse = context.warehouse
    corpus = context.read_corpus()
    context.manifest.stages[stage.record_name] = record
    record.corpus_id = None
    previous = warehouse.read_snapshot(record.snapshot_id)
    previous_keys = set(zip(previous["doc_id"], previous["fingerprint"], strict=True))
    keys = zip(corpus["doc_id"], corpus["fingerprint"], strict=True)
    is_done = pd.Series([key in previous_keys for key in keys], corpus.index, bool)
    if previous.empty or is_done.sum() < len(previous):
        for table in stage.document_tables:
            warehouse.retain_rows(table, corpus["doc_id"][is_done], stage.model)

    selections = list(dict.fromkeys([*record.selections, selection]))
    is_selected = pd.Series(False, corpus.index)
    for document_filter in selections:
        is_selected[document_filter.select_rows(corpus).index] = True
    pending = corpus[is_selected & ~is_done]
    batch_size = max(len(pending) and stage.get_batch_size(context) or len(pending), 1)
    for start in range(0, len(pending), batch_size):
        if start:
            record.snapshot_id = warehouse.write_snapshot(corpus[is_done])
            context.save_checkpoint()
        documents = pending[start : start + batch_size]
        context.progress.start_step(f"{len(pending):,} documents", len(documents) / len(pending))
        for table, rows in stage.transform(context, context.create_batch(documents)):
            context.append_rows(table, rows)
        is_done[documents.index] = True
    context.execution.rows_in = len(pending)
    record.snapshot_id = warehouse.write_snapshot(corpus[is_done])
    record.selections = selections
