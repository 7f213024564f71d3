"""The `topics` stage: grid, dtm -> topics, topic_terms, document_topics."""

from functools import partial

import pandas as pd

from cbtext_spark.dtm.stage import DTM_STAGE, read_scope_terms
from cbtext_spark.dtm.tables import DTM, POOLED
from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.ingest.stage import resolve_bank_name
from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.runner.freshness import require_fresh
from cbtext_spark.runner.stage import EmptySummary, Stage, TableRows
from cbtext_spark.topics.cells import Cell
from cbtext_spark.topics.grid_stage import GRID_STAGE
from cbtext_spark.topics.model import TopicModel, infer_document_topics
from cbtext_spark.topics.tables import DOCUMENT_TOPICS, TOPIC_TERMS, TOPICS
from cbtext_spark.topics.training_data import TrainingData


class TopicsStage(Stage[EmptySummary]):
    name = "topics"
    dependencies = (GRID_STAGE, DTM_STAGE)
    state_tables = (TOPICS, TOPIC_TERMS)
    document_tables = (DOCUMENT_TOPICS,)

    def fit(self, context: RunContext) -> None:
        selected_cells = context.get_summary(GRID_STAGE).chosen
        data = TrainingData(context)
        models = []
        for scope, cell in reversed(
            selected_cells.items()
        ):  # the grid's last scope is still cached
            context.progress.start_step(f"the selected model of {scope}", 0.7 / len(selected_cells))
            search = data.open_search(scope)
            topics = search.engine.fit_topics(Cell(cell.k, cell.alpha, cell.beta, cell.seed))
            models.append(
                TopicModel(scope, cell.model_id, cell.alpha, cell.beta, search.terms, topics)
            )
        context.overwrite_table(TOPICS, pd.concat(model.to_topic_rows() for model in models))
        context.overwrite_table(TOPIC_TERMS, pd.concat(model.to_term_rows() for model in models))

    def transform(self, context: RunContext, batch: DocumentBatch) -> TableRows:
        dtm = batch.scan_table(DTM, "scope", "doc_id", "term_ids", "counts")
        yield (
            DOCUMENT_TOPICS,
            dtm.flatMap(partial(infer_document_topics, load_topic_models(context))),
        )


TOPICS_STAGE = TopicsStage()


def load_topic_models(context: RunContext) -> list[TopicModel]:
    topic_terms = context.warehouse.stream_batches(TOPIC_TERMS, TOPIC_TERMS.names).read_all()
    terms = read_scope_terms(context)
    return [
        TopicModel.from_tables(topics, topic_terms, terms[scope])
        for scope, topics in context.warehouse.read_pandas(TOPICS).groupby("scope")
    ]


def load_scope_model(context: RunContext, scope: str) -> TopicModel:
    """Return the selected model of `scope`, which is `all` or a bank's name or alias."""
    require_fresh(context, TOPICS_STAGE)
    models = {model.scope: model for model in load_topic_models(context)}
    scope = scope if scope == POOLED else resolve_bank_name(context, scope)
    if scope not in models:
        raise UserError(f"There is no model for '{scope}'. {suggest_name(scope, models)}")
    return models[scope]
