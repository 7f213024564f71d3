"""The commands that change the corpus. Commands that only read do not import their parsers."""

from collections.abc import Sequence

from cbtext_spark.commands import (
    Request,
    Result,
    apply_settings,
    list_paths,
    refresh_stages,
    use_settings,
)
from cbtext_spark.config.loading import load_settings
from cbtext_spark.errors import UserError
from cbtext_spark.index.stage import INDEX_STAGE
from cbtext_spark.ingest import commands as ingest_commands
from cbtext_spark.ingest.batch import InputSettingsChange
from cbtext_spark.ingest.read.listing import Input, normalize_inputs
from cbtext_spark.ingest.stage import INGEST_STAGE
from cbtext_spark.pipeline import COMMAND_STAGES, MAIN_STAGES
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.execution import refresh_stage
from cbtext_spark.runner.freshness import require_warehouse
from cbtext_spark.topics.drift import measure_drift
from cbtext_spark.topics.stage import TOPICS_STAGE

type Inputs = Input | Sequence[Input]


def ingest_inputs(
    request: Request, command: str, inputs: Inputs, allow_loss: bool, refit: bool = False
) -> Result:
    """Make the corpus equal to `inputs`, and then make the stages of `command` fresh."""
    inputs = normalize_inputs(inputs)
    resume_key = request.compute_resume_key(command, list_paths(inputs), allow_loss, refit)
    with request.open_context(inputs, command, resume_key) as context:
        input_settings = _compare_input_settings(request, context)
        apply_settings(context, request.resolve_settings(context), request.list_named_files())
        ingest_commands.replace_documents(context, inputs, input_settings, allow_loss)
        return refresh_stages(context, COMMAND_STAGES[command], refit)


def preview_inputs(request: Request, inputs: Inputs) -> Result:
    inputs = normalize_inputs(inputs)
    with request.open_context(inputs, None) as context:
        input_settings = _compare_input_settings(request, context)
        use_settings(context, request.resolve_settings(context), request.list_named_files())
        summary = ingest_commands.preview_inputs(context, inputs, input_settings)
        ingest = summary.model_dump(mode="json")
        return {"warehouse": context.warehouse.root, "dry_run": True, "ingest": ingest}


def update_warehouse(request: Request, inputs: Inputs, supersede: bool) -> Result:
    """Add `inputs` under the fitted state. Settings of `input` apply to these inputs only."""
    inputs = normalize_inputs(inputs)
    # Any later command may finish a plain update, since it only adds documents.
    resume_key = request.compute_resume_key("update", list_paths(inputs)) if supersede else None
    with request.open_context(inputs, "update", resume_key) as context:
        require_warehouse(context)
        context.allows_fit = False
        stored = load_settings(stored=context.manifest.settings)
        settings = request.resolve_settings(context)
        if settings.model_copy(update={"input": stored.input}) != stored:
            raise UserError(
                "An update keeps the method frozen. Change it with `cbtext index --set ...`."
            )
        input_settings = _compare_input_settings(request, context)
        aliases = {"input.bank_aliases": settings.input.bank_aliases}  # one name for each bank
        renewed_paths = [p for p in request.list_named_files() if p == settings.input.bank_aliases]
        apply_settings(context, load_settings(None, aliases, stored.model_dump()), renewed_paths)
        refresh_stage(context, INGEST_STAGE)
        addition = ingest_commands.add_documents(context, inputs, input_settings, supersede)
        result = _refresh_after_change(context)
        details = addition.summary.model_dump(mode="json")
        if addition.doc_ids and TOPICS_STAGE.name in context.manifest.stages:
            details |= measure_drift(context, addition.doc_ids).model_dump()
        return result | {"update": details}


def remove_documents(request: Request, doc_ids: Sequence[str], undo: bool) -> Result:
    with request.open_writer("remove", doc_ids, undo) as context:
        context.allows_fit = False
        if undo:
            ingest_commands.unblock_documents(context, doc_ids)
            return {"warehouse": context.warehouse.root, "unblocked": list(doc_ids)}
        removed_count = ingest_commands.remove_documents(context, doc_ids)
        return _refresh_after_change(context) | {"remove": {"documents": removed_count}}


def _compare_input_settings(request: Request, context: RunContext) -> InputSettingsChange:
    return InputSettingsChange(
        request.resolve_settings(context).input,
        load_settings(stored=context.manifest.settings).input,
        load_settings(request.config, request.overrides).input.model_fields_set,
    )


def _refresh_after_change(context: RunContext) -> Result:
    """Refresh the main stages, for each that has a record, and summarize all but the topic model."""
    stages = list(MAIN_STAGES)
    if INDEX_STAGE.name not in context.manifest.stages:
        stages = [stage for stage in stages if stage.name in context.manifest.stages]
        context.progress.print_message("There is no index yet. Build it with: cbtext index")
    result = refresh_stages(context, stages)
    return {name: part for name, part in result.items() if name not in ("grid", "labels")}
