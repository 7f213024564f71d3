"""Opening of a warehouse for one command, and the commands that span several stages."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyspark.sql import DataFrame, SparkSession

from cbtext_spark.config.loading import MissingFileError, list_setting_files, load_settings
from cbtext_spark.config.settings import Settings
from cbtext_spark.errors import UserError
from cbtext_spark.hashing import compute_digest
from cbtext_spark.index.stage import INDEX_STAGE
from cbtext_spark.ingest.column_types import add_user_columns
from cbtext_spark.ingest.stage import INGEST_STAGE, follow_documents_table, get_user_column_types
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.pipeline import COMMAND_STAGES, MAIN_STAGES, TABLES, get_table
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.execution import refresh_stage, request_refit
from cbtext_spark.runner.freshness import get_state, get_statuses, require_fresh, require_warehouse
from cbtext_spark.runner.progress import ProgressReporter
from cbtext_spark.runner.run_log import flush_run_log
from cbtext_spark.runner.stage import Stage
from cbtext_spark.tokens.stage import TOKENIZE_STAGE
from cbtext_spark.topics.label_sheets import read_topic_sheet
from cbtext_spark.upgrade import list_stage_instances, upgrade_warehouse
from cbtext_spark.warehouse.last_success import read_last_success, record_success
from cbtext_spark.warehouse.maintenance import compact_tables
from cbtext_spark.warehouse.opening import open_warehouse, require_shared_storage
from cbtext_spark.warehouse.schema import Table
from cbtext_spark.warehouse.setting_files import (
    list_edited_files,
    restore_setting_files,
    store_setting_files,
)
from cbtext_spark.warehouse.spark_reader import read_delta_table
from cbtext_spark.warehouse.transaction import begin_transaction

type Result = dict[str, Any]


@dataclass(frozen=True)
class Request:
    """The warehouse, settings and session of a command, and the commands that span stages."""

    warehouse: str | Path
    config: str | Path | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)
    spark: SparkSession | None = None
    quiet: bool = False

    def add_overrides(self, overrides: Mapping[str, Any]) -> Request:
        return replace(self, overrides={**self.overrides, **overrides})

    def add_filters(self, filters: Mapping[str, Any]) -> Request:
        return self.add_overrides(
            {f"input.{key}": value for key, value in filters.items() if value}
        )

    def compute_resume_key(self, *arguments: object) -> str:
        return compute_digest(self.config, dict(self.overrides), arguments)

    def resolve_settings(self, context: RunContext) -> Settings:
        """Return the warehouse's stored settings, updated with this request's."""
        return load_settings(self.config, self.overrides, context.manifest.settings)

    def list_named_files(self) -> list[Path]:
        """Return the files that this request's own settings name, which are read anew."""
        return list_setting_files(load_settings(self.config, self.overrides))

    @contextmanager
    def open_reader(
        self, uris: Sequence[object] = (), must_exist: bool = True
    ) -> Iterator[RunContext]:
        """Yield the last committed state of the warehouse."""
        with self.open_context(uris, None) as context:
            if must_exist:
                require_warehouse(context)
            use_settings(context, self.resolve_settings(context), self.list_named_files())
            yield context

    @contextmanager
    def open_writer(
        self, command: str, *arguments: object, is_additive: bool = False
    ) -> Iterator[RunContext]:
        """Yield a transaction on an existing warehouse, which stores the request's settings.

        If it is interrupted, the same `command` with the same `arguments` and settings resumes it. Any
        command resumes one that `is_additive` and changes no setting.
        """
        is_shared = is_additive and not (self.config or self.overrides)
        resume_key = None if is_shared else self.compute_resume_key(command, arguments)
        with self.open_context((), command, resume_key) as context:
            require_warehouse(context)
            settings = self.resolve_settings(context)
            stored = load_settings(stored=context.manifest.settings)
            ignored_keys = {k for k, value in settings.input if value != getattr(stored.input, k)}
            for key in sorted(ignored_keys - {"bank_aliases"}):
                context.progress.print_message(
                    f"input.{key} applies to inputs read from now on; stored documents are unchanged."
                )
            apply_settings(context, settings, self.list_named_files())
            refresh_stage(context, INGEST_STAGE)
            yield context

    def refresh_command(self, command: str, refit: bool) -> Result:
        """Make the stages of `command` fresh, and return the warehouse's summary."""
        with self.open_writer(command, refit) as context:
            return refresh_stages(context, COMMAND_STAGES[command], refit)

    def replace_labels(self, path: str | Path | None) -> Result:
        """Apply the sheet at `path` to the user's labels, or delete them for None."""
        with self.open_writer("label", path) as context:
            context.manifest.user_labels = read_topic_sheet(context, Path(path)) if path else []
            return refresh_stages(context, [INDEX_STAGE])

    def compact_warehouse(self, keep_hours: float) -> dict[str, int]:
        with self.open_writer("compact"):
            pass  # a migration, or an interrupted update, is published first
        with self.open_writer("compact") as context, context.progress.track_stage("compact"):
            return compact_tables(context.warehouse, keep_hours, context.progress.set_progress)

    def describe_status(self) -> Result:
        """Return the state of each main stage, and of each optional stage and model that has run."""
        with self.open_reader() as context:
            records = context.manifest.stages
            stages = [
                s
                for s in list_stage_instances(context)
                if s in MAIN_STAGES or s.record_name in records
            ]
            statuses = get_statuses(context, stages)
            last_success = read_last_success(context.warehouse.storage)
        for stage in stages:  # a stage with several models is fresh only if all of them are
            if statuses.get(stage.name, "fresh") == "fresh":
                statuses[stage.name] = statuses[stage.record_name]
        tokenize_record = records.get(TOKENIZE_STAGE.name)
        return {
            "warehouse": context.warehouse.root,
            "format_version": context.manifest.format_version,
            "stages": statuses,
            "last_success": last_success,
            "updates_since_fit": tokenize_record.update_count if tokenize_record else 0,
            "settings": self.resolve_settings(context).model_dump(mode="json"),
        }

    @contextmanager
    def open_context(
        self, uris: Sequence[object], command: str | None, resume_key: str | None = None
    ) -> Iterator[RunContext]:
        """Yield a context with the stored settings; it has a transaction if `command` is given."""
        with (
            open_warehouse(
                self.warehouse, TABLES.values(), self.spark, list_paths(uris), not command
            ) as warehouse,
            record_success(warehouse.storage) if command else nullcontext(),
            begin_transaction(warehouse, resume_key) if command else nullcontext() as transaction,
        ):
            context = RunContext(
                warehouse,
                load_settings(stored=warehouse.manifest.settings),
                ProgressReporter(self.quiet),
                transaction,
                reason=command or "",
                validate_environment=cache(lambda: require_shared_storage(warehouse)),
            )
            with context.resources:
                self.resolve_settings(context)  # invalid settings fail before any work
                for path in self.list_named_files():
                    if not path.is_file() and str(path) not in context.manifest.setting_files:
                        raise MissingFileError(path)
                use_settings(context, context.settings, ())
                upgrade_warehouse(context)
                yield context
                if transaction:
                    flush_run_log(context)


def list_paths(items: Sequence[object]) -> list[str]:
    return [str(item) for item in items if isinstance(item, str | Path)]


def use_settings(context: RunContext, settings: Settings, renewed_paths: Collection[Path]) -> None:
    """Give `settings` to the stages, with the stored copy of each file not in `renewed_paths`."""
    if context.transaction:
        store_setting_files(context.warehouse, settings, renewed_paths)
    directory = Path(context.resources.enter_context(TemporaryDirectory(prefix="cbtext-")))
    context.settings = restore_setting_files(context.warehouse, settings, renewed_paths, directory)


def apply_settings(
    context: RunContext, settings: Settings, renewed_paths: Collection[Path]
) -> None:
    """Validate and store `settings`, and bring the corpus snapshot up to date under them."""
    use_settings(context, settings, renewed_paths)
    for path in list_edited_files(context.warehouse):
        context.progress.print_message(
            f"{path} has changed, and the warehouse keeps its earlier version. To apply the new "
            "one, name the file again: cbtext index --set KEY=FILE"
        )
    for stage in MAIN_STAGES:
        stage.fingerprint_settings(context)
    context.manifest.settings = settings.model_dump(mode="json")
    follow_documents_table(context)


def refresh_stages(
    context: RunContext, stages: Sequence[Stage[Any]], refit: bool = False
) -> Result:
    """Make `stages` fresh, refitting first if `refit` is set; return the warehouse's summary."""
    if refit:
        request_refit(context, stages)
        context.reason = "refit"
    for stage in stages:
        refresh_stage(context, stage)
    return summarize_warehouse(context)


def summarize_warehouse(context: RunContext) -> Result:
    """Return the stages that this command ran, and the summary of each fresh main stage."""
    summaries = {
        stage.name: context.get_summary(stage).model_dump(mode="json")
        for stage in MAIN_STAGES
        if get_state(context, stage) == "fresh"
    }
    if INGEST_STAGE.name in summaries:  # a fingerprint, which changes when any document does
        summaries[INGEST_STAGE.name]["content"] = context.manifest.corpus_id
    header = {"warehouse": context.warehouse.root, "run_id": context.run_id}
    return header | {"ran": list(context.executions), **summaries}


def require_published(
    context: RunContext, name: str, allow_stale: bool = False, model: str | None = None
) -> Table:
    """Return the table `name`; raise if it is missing, or if it or the rows of `model` are stale."""
    table = get_table(name)
    for stage in list_stage_instances(context):
        if not allow_stale and table in stage.tables and model in (None, stage.model):
            require_fresh(context, stage)
    if context.warehouse.get_version(table) is None:
        raise UserError(
            f"{context.warehouse.root} has no table '{table.name}' yet. See: cbtext status"
        )
    context.manifest.pending_writes = {}  # a crash may have left some half published
    return table


def read_published_table(
    context: RunContext, name: str, allow_stale: bool = False, model: str | None = None
) -> DataFrame:
    """Return the table `name`, or the rows of `model` in it."""
    table = require_published(context, name, allow_stale, model)
    storage = context.warehouse.storage
    version = context.warehouse.get_version(table)
    is_latest = version == storage.get_version(table)
    rows = read_delta_table(storage, table, None if is_latest else version)
    if table is DOCUMENTS:
        rows = add_user_columns(rows, get_user_column_types(context))
    return rows.where(rows["model"] == model) if model else rows
