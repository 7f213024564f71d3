"""The changes to `documents` that `run`, `ingest`, `update` and `remove` make."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from cbtext_spark.config.filters import ALL_DOCUMENTS
from cbtext_spark.errors import UserError
from cbtext_spark.hashing import compute_digest
from cbtext_spark.ingest import summary
from cbtext_spark.ingest.batch import InputBatch, InputSettingsChange, ParsedInputs
from cbtext_spark.ingest.read.listing import Input
from cbtext_spark.ingest.read.options import find_file_uri
from cbtext_spark.ingest.read.schema import DATAFRAME_SOURCE
from cbtext_spark.ingest.reconcile import corpus, merged_documents
from cbtext_spark.ingest.reconcile.plans import LOST, CorpusChange
from cbtext_spark.ingest.stage import ChangeResult, change_corpus
from cbtext_spark.ingest.summary import IngestSummary
from cbtext_spark.ingest.tables import DOCUMENTS, REJECTIONS, REMOVED_DOCUMENTS
from cbtext_spark.runner.context import RunContext
from cbtext_spark.spark.batches import to_frame

_LOSSES = {LOST: "the input lacks", "not_selected": "--bank, --kind, --since or --until excludes"}


@dataclass
class Addition:
    """The result of `add_documents`: the summary of its inputs, and the documents written."""

    summary: IngestSummary = field(
        default_factory=lambda: IngestSummary(documents=0, banks={}, rejected={}, examples={})
    )
    doc_ids: list[str] = field(default_factory=list)


def preview_inputs(
    context: RunContext, inputs: Sequence[Input], settings: InputSettingsChange
) -> IngestSummary:
    """Return what `inputs` would give, without writing."""
    batch = InputBatch.create(context, inputs, settings, settings.changed_keys, True)
    with context.progress.track_stage("ingest"), batch.parse(context) as parsed:
        change = parsed.reconciler.plan_replacement(batch.command_filter)
        origins = change.accepted["origins"].value_counts().to_dict()
        return _summarize_change(parsed, change).model_copy(update={"origins": origins})


def replace_documents(
    context: RunContext, inputs: Sequence[Input], settings: InputSettingsChange, allow_loss: bool
) -> None:
    """Make the corpus equal to `inputs`. Losing a stored document requires `allow_loss`."""
    batch = InputBatch.create(context, inputs, settings, settings.changed_keys, True)
    input_key = batch.compute_key("replace")
    is_filter_pending = batch.command_filter != ALL_DOCUMENTS and len(
        batch.command_filter.select_rows(context.read_corpus())
    ) < len(context.read_corpus())
    if input_key and input_key == context.manifest.input_key and not is_filter_pending:
        return

    def apply_change(context: RunContext) -> ChangeResult:
        with batch.parse(context) as parsed:
            change = parsed.reconciler.plan_replacement(batch.command_filter)
            stored = parsed.reconciler.stored
            if change.accepted.empty and len(change.dropped) == len(stored):
                raise _build_empty_input_error(change.rejected)
            if not allow_loss:
                _refuse_loss(change, stored)
            _write_documents(context, parsed, change)
            _write_merged_documents(context, parsed, change)
        context.overwrite_table(REJECTIONS, change.rejected)
        batch.record_sources(context)
        warning = summary.build_rejection_warning(len(change.accepted), change.rejected)
        written_ids = change.accepted["doc_id"].tolist()
        key = _select_input_key(input_key, change)
        return ChangeResult(written_ids, True, key, change.count_dropped(), parsed.columns, warning)

    change_corpus(context, apply_change)


def add_documents(
    context: RunContext, inputs: Sequence[Input], settings: InputSettingsChange, supersede: bool
) -> Addition:
    """Add the new documents in `inputs`; with `supersede`, new versions replace stored ones."""
    batch = InputBatch.create(context, inputs, settings, settings.overridden_keys, supersede)
    input_key = batch.compute_key("add", supersede)
    addition = Addition()
    if input_key and input_key == context.manifest.input_key:
        return addition

    def apply_change(context: RunContext) -> ChangeResult:
        rejections = context.warehouse.read_pandas(REJECTIONS)
        with batch.parse(context, include_stubs=supersede) as parsed:
            reconciler = parsed.reconciler
            stored = parsed.reconciler.stored
            change = (
                reconciler.plan_supersession(rejections)
                if supersede
                else reconciler.plan_addition()
            )
            if change.accepted.empty:
                _require_usable_input(batch, change.rejected, stored, rejections)
            else:
                _write_documents(context, parsed, change)
            _write_merged_documents(context, parsed, change)
        if change.dropped:
            superseded = stored[stored["doc_id"].isin(change.dropped)]
            corpus.block_documents(context, superseded, "superseded", include_duplicates=False)
        if len(new_rejections := _select_new_rejections(change.rejected, rejections, stored)):
            context.append_rows(REJECTIONS, new_rejections)
        batch.record_sources(context)
        addition.summary = _summarize_change(parsed, change)
        addition.doc_ids = change.accepted["doc_id"].tolist()
        key = _select_input_key(input_key, change)
        return ChangeResult(addition.doc_ids, False, key, change.count_dropped(), parsed.columns)

    change_corpus(context, apply_change)
    return addition


def remove_documents(context: RunContext, doc_ids: Sequence[str]) -> int:
    """Delete `doc_ids` from the corpus, block their return, and return how many were stored."""
    stored = corpus.describe_stored_documents(context)
    removed_ids = context.warehouse.read_pandas(REMOVED_DOCUMENTS)["doc_id"]
    if unknown := sorted(set(doc_ids) - {*stored["doc_id"], *removed_ids}):
        raise UserError(f"No document has the doc_id '{unknown[0]}'. See: cbtext show documents")
    documents = stored[stored["doc_id"].isin(doc_ids)]

    def apply_change(context: RunContext) -> ChangeResult:
        corpus.delete_documents(context, doc_ids)
        corpus.block_documents(context, documents, "removed", include_duplicates=True)
        return ChangeResult([], dropped={"removed": len(documents)})

    if len(documents):
        change_corpus(context, apply_change)
    return len(documents)


def unblock_documents(context: RunContext, doc_ids: Sequence[str]) -> None:
    """Let the next command that reads the removed `doc_ids` accept them again."""
    removed = context.warehouse.read_pandas(REMOVED_DOCUMENTS)
    if unknown := sorted(set(doc_ids) - set(removed["doc_id"])):
        raise UserError(f"'{unknown[0]}' was not removed. See: cbtext show removed_documents")
    context.warehouse.overwrite_table(
        REMOVED_DOCUMENTS, removed[~removed["doc_id"].isin(doc_ids)], None
    )
    context.manifest.input_key = ""


def _refuse_loss(change: CorpusChange, stored: pd.DataFrame) -> None:
    """Raise `UserError` if `change` drops a document that no new version or copy replaces."""
    causes = stored["doc_id"].map(change.dropped)
    for cause, explanation in _LOSSES.items():
        lost = stored[causes == cause]
        if len(lost):
            raise UserError(
                f"This would drop {len(lost):,} of the {len(stored):,} stored documents, which "
                f"{explanation}, such as row {lost['row'].iloc[0]} of {lost['source'].iloc[0]}. "
                "To add documents use `cbtext update`; to drop these, add --replace."
            )


def _select_input_key(input_key: str, change: CorpusChange) -> str:
    """Return no key if a file awaits an extra, so that the same command reads it again."""
    return "" if change.rejected["cause"].isin(["needs_ocr", "needs_audio"]).any() else input_key


def _write_documents(context: RunContext, parsed: ParsedInputs, change: CorpusChange) -> None:
    accepted_ids = sorted(change.accepted["doc_id"])
    context.execution.result_id = compute_digest(context.execution.result_id, accepted_ids)
    stored_ids = set(parsed.reconciler.stored["doc_id"])
    if outdated_ids := stored_ids & {*change.dropped, *accepted_ids}:
        corpus.delete_documents(context, outdated_ids)
    context.append_rows(DOCUMENTS, parsed.select_rows(change.accepted))


def _write_merged_documents(
    context: RunContext, parsed: ParsedInputs, change: CorpusChange
) -> None:
    records = merged_documents.select_merged_records(context, change.rejected)
    if len(records):
        schema = DOCUMENTS.select_schema(DOCUMENTS.names)
        rows = to_frame(context.warehouse.spark, parsed.select_rows(records), schema)
        merged_documents.store_merged_rows(context, rows, records)


def _summarize_change(parsed: ParsedInputs, change: CorpusChange) -> IngestSummary:
    details = {
        "columns": parsed.columns,
        "dropped": change.count_dropped(),
        "warning": summary.build_rejection_warning(len(change.accepted), change.rejected),
    }
    return summary.summarize_documents(change.accepted, change.rejected).model_copy(update=details)


def _build_empty_input_error(rejected: pd.DataFrame) -> UserError:
    if rejected.empty:
        return UserError("The input gives no document. It has no rows.")
    cause = rejected["cause"].mode()[0]
    example = summary.describe_rejection(rejected[rejected["cause"] == cause])
    return UserError(
        f"The input gives no document. All records were rejected, most as {cause}. {example}."
    )


def _require_usable_input(
    batch: InputBatch, rejected: pd.DataFrame, stored: pd.DataFrame, rejections: pd.DataFrame
) -> None:
    """Raise if an update adds nothing because of an unreadable input or a stored filter."""
    faults = summary.select_faults(rejected)
    if len(faults) == len(rejected):
        raise _build_empty_input_error(rejected)
    files = rejected["source"].map(lambda source: find_file_uri(source, batch.changed_uris))
    files = files.mask(rejected["source"].str.startswith(DATAFRAME_SOURCE), rejected["source"])
    usable_files = files.drop(faults.index)
    # A file whose time was never recorded is not new if its rejection is already stored.
    is_known = rejected["source"].isin(rejections["source"]) & ~files.isin(batch.recorded_uris)
    is_known &= ~rejected["source"].str.startswith(DATAFRAME_SOURCE)
    unusable = rejected[files.notna() & ~files.isin(usable_files) & ~is_known]
    if len(unusable):
        raise UserError(f"The new input gives no document. {summary.describe_rejection(unusable)}.")
    excluded = rejected[
        (rejected["cause"] == "not_selected") & ~rejected["doc_id"].isin(stored["doc_id"])
    ]
    excluded = batch.command_filter.select_rows(excluded)
    if len(excluded):
        bank, kind, date = excluded[["bank", "kind", "date"]].iloc[0]
        key = batch.document_filter.find_failed_condition(bank, kind, date)
        value = batch.settings.model_dump(mode="json")[str(key)]
        raise UserError(
            f"The update adds nothing: the stored filter input.{key} = {value} excludes its new "
            f"documents. Clear it for this update with --set input.{key}=, or permanently with: "
            f"cbtext index --set input.{key}="
        )


def _select_new_rejections(
    rejected: pd.DataFrame, rejections: pd.DataFrame, stored: pd.DataFrame
) -> pd.DataFrame:
    """Exclude rejections that are already stored, and records that are stored as documents."""

    def build_keys(rows: pd.DataFrame, column: str) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(rows[["source", "row", column]].astype(object))

    is_known = build_keys(rejected, "reason").isin(build_keys(rejections, "reason"))
    is_stored = build_keys(rejected, "doc_id").isin(build_keys(stored, "doc_id"))
    return rejected[~is_known & ~is_stored]
