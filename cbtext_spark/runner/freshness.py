"""Stage keys, and the state of a stage against its record."""

from collections.abc import Iterable
from functools import cache
from typing import Any, Literal

from cbtext_spark.config.loading import MissingFileError
from cbtext_spark.errors import UserError
from cbtext_spark.hashing import compute_digest
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.stage import Stage
from cbtext_spark.text.word_lists import read_data_file
from cbtext_spark.warehouse.manifest import StageRecord
from cbtext_spark.warehouse.transaction import read_checkpoint

State = Literal["fresh", "stale", "missing", "unfinished", "failed"]


@cache
def _hash_word_list(name: str) -> str:
    return compute_digest(read_data_file(name))


def compute_version(stage: Stage[Any]) -> str:
    return compute_digest(stage.version, list(map(_hash_word_list, stage.word_lists)))


def _get_upstream_records(context: RunContext, stage: Stage[Any]) -> list[StageRecord]:
    """Return the dependencies' records, without the source's: the snapshot represents it."""
    return [context.get_record(d) for d in stage.get_dependencies(context) if not d.is_source]


def compute_fit_key(context: RunContext, stage: Stage[Any]) -> str:
    state_ids = [record.state_id for record in _get_upstream_records(context, stage)]
    return compute_digest(stage.record_name, stage.fingerprint_settings(context), state_ids)


def compute_row_key(context: RunContext, stage: Stage[Any], state_id: str, version: str) -> str:
    row_keys = [record.row_key for record in _get_upstream_records(context, stage)]
    return compute_digest(state_id, version, row_keys)


def needs_fit(context: RunContext, stage: Stage[Any]) -> bool:
    """Return whether the state of `stage` is outdated. Its dependencies must have records."""
    warehouse = context.warehouse
    record = context.manifest.stages.get(stage.record_name)
    if record is None or not _matches_fit_key(context, stage, record):
        return True
    return any(not warehouse.has_table(t) or warehouse.is_modified(t) for t in stage.state_tables)


def _matches_fit_key(context: RunContext, stage: Stage[Any], record: StageRecord) -> bool:
    try:
        return record.fit_key == compute_fit_key(context, stage)
    except MissingFileError:
        # No writer has copied the file yet. The stored rows stay readable without it.
        if context.transaction:
            raise
        return bool(record.fit_key)


def matches_record(context: RunContext, stage: Stage[Any]) -> bool:
    """Return whether `stage` is up to date, given that its dependencies are.

    A changed `version` is ignored: readers keep working until a writer applies the upgrade.
    """
    if needs_fit(context, stage):
        return False
    warehouse = context.warehouse
    record = context.get_record(stage)
    return (
        record.row_key == compute_row_key(context, stage, record.state_id, record.version)
        and (not stage.follows_corpus or record.corpus_id == context.manifest.corpus_id)
        and all(warehouse.has_table(t) and not warehouse.is_modified(t) for t in stage.tables)
    )


def get_state(context: RunContext, stage: Stage[Any]) -> State:
    """Return the state of the tables of `stage`, as this command sees them."""
    if context.manifest.pending_writes and not context.transaction:
        return "unfinished"
    if stage.record_name not in context.manifest.stages:
        return "missing"
    if any(get_state(context, d) != "fresh" for d in stage.get_dependencies(context)):
        return "stale"
    return "fresh" if matches_record(context, stage) else "stale"


def get_statuses(context: RunContext, stages: Iterable[Stage[Any]]) -> dict[str, State]:
    """Return each stage's state, or `unfinished` or `failed` if it has uncommitted work."""
    statuses = {stage.record_name: get_state(context, stage) for stage in stages}
    if context.warehouse.is_publishing and not context.transaction:
        return dict.fromkeys(statuses, "unfinished")
    if checkpoint := read_checkpoint(context.warehouse):
        for entry in checkpoint.manifest.unlogged_runs:
            statuses[entry.stage] = "failed" if entry.status == "failed" else "unfinished"
    return statuses


def require_warehouse(context: RunContext) -> None:
    if not context.manifest.stages and not read_checkpoint(context.warehouse):
        raise UserError(
            f"There is no warehouse at {context.warehouse.root}. Make one with "
            "`cbtext run INPUT...`, or name another with --warehouse."
        )


def require_fresh(context: RunContext, stage: Stage[Any]) -> None:
    require_warehouse(context)
    if (state := get_state(context, stage)) != "fresh":
        raise UserError(
            f"The {stage.record_name} stage is {state}. Run: cbtext {stage.command or stage.name}"
        )
