"""The `ingest` stage. It follows the `documents` table, and never reads an input file by itself."""

from collections.abc import Callable
from dataclasses import dataclass, field

from cbtext_spark.config.loading import fingerprint_settings
from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.ingest.column_types import ColumnTypes, infer_column_types
from cbtext_spark.ingest.read.user_columns import require_column_limit
from cbtext_spark.ingest.reconcile import aliases, corpus, merged_documents
from cbtext_spark.ingest.summary import IngestSummary, summarize_documents
from cbtext_spark.ingest.tables import DOCUMENTS, REJECTIONS
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.execution import refresh_stage, request_refit, run_stage
from cbtext_spark.runner.stage import Stage


@dataclass(frozen=True)
class ChangeResult:
    """The result of a change to `documents`."""

    written_ids: list[str] | None = None  # None if any row may have changed
    needs_refit: bool = False  # if the corpus differs afterwards
    input_key: str = ""
    dropped: dict[str, int] = field(default_factory=dict)
    columns: dict[str, str] = field(default_factory=dict)
    warning: str | None = None


Change = Callable[[RunContext], ChangeResult]


def _apply_settings(context: RunContext) -> ChangeResult:
    """Apply the bank aliases and the rules for speaker turns to the stored documents."""
    previous = context.find_summary(INGEST_STAGE)
    registry = aliases.load_bank_registry(context.settings)
    previous_names = previous.bank_names if previous else {}
    banks = aliases.rename_stored_banks(context.warehouse, registry, previous_names)
    banks |= merged_documents.restore_unmerged_documents(context, registry)
    corpus.refresh_turns(context)
    if not banks:
        return ChangeResult()
    context.set_corpus(corpus.scan_documents(context.warehouse))
    is_upgrade = context.reason == "upgrade"  # which keeps every stored document
    duplicate_count = 0 if is_upgrade else merged_documents.merge_stored_duplicates(context, banks)
    if context.settings.topics.per_bank:  # the models are named after the banks
        request_refit(context)
    return ChangeResult(dropped={"duplicate": duplicate_count} if duplicate_count else {})


class IngestStage(Stage[IngestSummary]):
    """Applies `change` to `documents`, and then takes the corpus snapshot from the table."""

    name = "ingest"
    command = "index"
    version = 3
    word_lists = ("banks.txt",)
    summary_type = IngestSummary
    aggregate_tables = (DOCUMENTS, REJECTIONS)
    is_source = True

    def __init__(self, change: Change = _apply_settings) -> None:
        self._change = change

    def fingerprint_settings(self, context: RunContext) -> object:
        return fingerprint_settings(context.settings.input)["bank_aliases"]

    def aggregate(self, context: RunContext) -> IngestSummary:
        warehouse = context.warehouse
        result = self._change(context)
        documents = (
            corpus.scan_documents(warehouse)
            if result.written_ids is None
            else corpus.update_snapshot(context, result.written_ids)
        )
        if documents.empty:
            raise UserError(f"{warehouse.root} would have no documents. Run: cbtext run INPUT...")
        if context.set_corpus(documents) and result.needs_refit:
            request_refit(context)
        context.manifest.input_key = result.input_key
        merged_documents.drop_orphaned_rows(context)
        user_columns = infer_column_types(warehouse)
        if result.written_ids:
            require_column_limit(len(user_columns))
        if not warehouse.has_table(REJECTIONS):
            warehouse.retain_rows(REJECTIONS, ())
        registry = aliases.load_bank_registry(context.settings)
        source_names = sorted(set(aliases.read_bank_names(warehouse)["source_bank"]))
        details = {
            "bank_names": {name: registry.canonicalize_name(name) for name in source_names},
            "columns": result.columns,
            "dropped": result.dropped,
            "user_columns": user_columns,
            "splits_turns": context.settings.transcripts.split_turns,
            "warning": result.warning,
        }
        summary = summarize_documents(documents, warehouse.read_pandas(REJECTIONS))
        return summary.model_copy(update=details)


INGEST_STAGE = IngestStage()


def follow_documents_table(context: RunContext) -> None:
    """Make the corpus snapshot match `documents` and the settings, if the table exists."""
    warehouse = context.warehouse
    summary = context.find_summary(INGEST_STAGE)
    has_same_turns = not summary or summary.splits_turns == context.settings.transcripts.split_turns
    if not warehouse.has_table(DOCUMENTS):
        context.manifest.input_key = context.manifest.corpus_id = ""
    elif warehouse.has_snapshot(context.manifest.corpus_id) and has_same_turns:
        refresh_stage(context, INGEST_STAGE)
    else:
        run_stage(context, INGEST_STAGE)


def change_corpus(context: RunContext, change: Change) -> None:
    run_stage(context, IngestStage(change))


def get_user_column_types(context: RunContext) -> ColumnTypes:
    """Return the stored type of each user column, or infer it if `documents` has changed since."""
    summary = context.find_summary(INGEST_STAGE)
    if summary is None or summary.user_columns is None or context.warehouse.is_modified(DOCUMENTS):
        return infer_column_types(context.warehouse)
    return summary.user_columns


def resolve_bank_name(context: RunContext, name: str) -> str:
    """Return the stored bank that `name` or its alias refers to, or raise `UserError`."""
    banks = {bank.casefold(): bank for bank in context.get_summary(INGEST_STAGE).banks}
    canonical_name = aliases.load_bank_registry(context.settings).canonicalize_name(name)
    if canonical_name.casefold() not in banks:
        hint = suggest_name(name, banks.values())
        raise UserError(f"The warehouse has no documents of '{name}'. {hint}")
    return banks[canonical_name.casefold()]
