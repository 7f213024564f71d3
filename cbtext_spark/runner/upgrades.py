"""Adaptation of stage records and rows to a new release."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from cbtext_spark.config.filters import ALL_DOCUMENTS
from cbtext_spark.errors import UserError
from cbtext_spark.runner import freshness
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.execution import refresh_stage
from cbtext_spark.runner.stage import Stage


def adopt_migrated_records(context: RunContext, stages: Iterable[Stage[Any]]) -> None:
    """Compute the keys of migrated records, under `context.settings`; dependencies come first."""
    for stage in stages:
        record = context.manifest.stages.get(stage.record_name)
        if record is None or record.fit_key is not None:
            continue
        record.fit_key = ""
        record.version = freshness.compute_version(stage)
        try:
            record.fit_key = freshness.compute_fit_key(context, stage)
        except UserError:  # a file that the stored settings name is gone
            continue
        record.row_key = freshness.compute_row_key(context, stage, record.state_id, record.version)


def restore_snapshots(
    context: RunContext,
    stage: Stage[Any],
    doc_ids: Iterable[str] | None,
    training_ids: Iterable[str] | None = None,
) -> None:
    """Complete a migrated record with the documents that have rows, and those it was fitted on.

    If `doc_ids` is None, the stage is stale, and transforms every document again.
    """
    record = context.get_record(stage)
    corpus = context.read_corpus()

    def write_subset(ids: Iterable[str]) -> str:
        return context.warehouse.write_snapshot(corpus[corpus["doc_id"].isin(set(ids))])

    if training_ids is not None:
        record.training_snapshot_id = write_subset(training_ids)
    record.snapshot_id = None if doc_ids is None else write_subset(doc_ids)
    is_complete = doc_ids is not None and record.corpus_id is not None
    record.corpus_id = context.manifest.corpus_id if is_complete else None
    if record.snapshot_id == context.manifest.corpus_id or not stage.follows_corpus:
        record.selections = [ALL_DOCUMENTS]


def invalidate_record(context: RunContext, stage: Stage[Any]) -> None:
    """Make `stage` stale, and keep its rows and state."""
    context.get_record(stage).corpus_id = None


def apply_upgrade(context: RunContext, stages: Sequence[Stage[Any]]) -> None:
    """Transform again where a version changed, under the stored settings and fitted state.

    A stage that needs a fit is left to the command that asks for it.
    """
    manifest = context.manifest
    recorded = [stage for stage in stages if stage.record_name in manifest.stages]
    if any(context.get_record(s).version != freshness.compute_version(s) for s in recorded):
        manifest.needs_upgrade = True
    if not manifest.needs_upgrade:
        return
    upgrade_context = replace(context, reason="upgrade")
    for stage in recorded:
        if _is_fitted(upgrade_context, stage):
            refresh_stage(upgrade_context, stage)
    manifest.needs_upgrade = False


def _is_fitted(context: RunContext, stage: Stage[Any]) -> bool:
    try:
        is_upstream_fitted = all(_is_fitted(context, d) for d in stage.get_dependencies(context))
        return is_upstream_fitted and not freshness.needs_fit(context, stage)
    except UserError:  # a file that the stored settings name is gone
        return False
