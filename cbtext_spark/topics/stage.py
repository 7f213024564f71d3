"""The `topics` stage: grid, dtm -> topics, topic_terms, document_topics."""

from functools import partial

import numpy as np
import pandas as pd

from cbtext_spark.dtm.stage import DTM_STAGE, read_scope_terms
from cbtext_spark.dtm.tables import DTM, POOLED
from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.ingest.reconcile.aliases import load_bank_registry
from cbtext_spark.ingest.stage import resolve_bank_name
from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.runner.freshness import require_fresh
from cbtext_spark.runner.stage import EmptySummary, Stage, TableRows
from cbtext_spark.text.banks import FEDERAL_RESERVE
from cbtext_spark.topics.cells import Cell
from cbtext_spark.topics.grid_stage import GRID_STAGE
from cbtext_spark.topics.house_style import TermWeights
from cbtext_spark.topics.model import TopicModel, infer_document_topics
from cbtext_spark.topics.selection import match_topics
from cbtext_spark.topics.tables import (
    DOCUMENT_TOPICS,
    GRID,
    GRID_RESERVE,
    TERM_WEIGHTS,
    TOPIC_TERMS,
    TOPICS,
)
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
        # In reverse, since the grid's last scope is still cached.
        for scope, cell in reversed(selected_cells.items()):
            context.progress.start_step(f"the selected model of {scope}", 0.7 / len(selected_cells))
            search = data.open_search(scope)
            topics = search.engine.fit_topics(Cell(cell.k, cell.alpha, cell.beta, cell.seed))
            names = list(data.find_keywords(scope)[0])
            models.append(
                TopicModel(scope, cell.model_id, cell.alpha, cell.beta, search.terms, topics, names)
            )
        context.overwrite_table(TOPICS, describe_topics(context, models))
        context.overwrite_table(TOPIC_TERMS, pd.concat(model.to_term_rows() for model in models))
        if weights := data.weights:
            context.overwrite_table(TERM_WEIGHTS, weights.to_rows(models[0].terms))
        elif context.warehouse.has_table(TERM_WEIGHTS):
            context.overwrite_table(TERM_WEIGHTS, pd.DataFrame())

    def transform(self, context: RunContext, batch: DocumentBatch) -> TableRows:
        dtm = batch.scan_table(DTM, "scope", "doc_id", "term_ids", "counts")
        weights = load_term_weights(context, context.read_corpus())
        infer_batch = partial(infer_document_topics, load_topic_models(context), weights)
        yield DOCUMENT_TOPICS, dtm.flatMap(infer_batch)


TOPICS_STAGE = TopicsStage()


def describe_topics(context: RunContext, models: list[TopicModel]) -> pd.DataFrame:
    """Return the rows of `topics`. Stability compares a model with its cell's other seeds."""
    fits = pd.concat(context.warehouse.read_pandas(table) for table in (GRID, GRID_RESERVE))
    parts = []
    for model in models:
        rows = model.to_topic_rows()
        is_selected = fits["model_id"] == model.model_id
        cell = fits[is_selected][["scope", "engine", "k", "alpha", "beta"]]
        others = fits[~is_selected].merge(cell)["top_terms"]
        matches = [match_topics(rows["top_terms"].tolist(), other) for other in others]
        parts.append(rows.assign(stability=np.mean(matches, axis=0) if matches else None))
    return pd.concat(parts)


def load_term_weights(context: RunContext, documents: pd.DataFrame) -> TermWeights | None:
    """Return the stored model's weights, if it has any, for the `doc_id` and `bank` in `documents`."""
    rows = context.warehouse.read_pandas(TERM_WEIGHTS)
    if rows.empty:
        return None
    registry = load_bank_registry(context.settings)  # an alias may have renamed a bank since
    names = {bank: registry.canonicalize_name(bank) for bank in rows["bank"].unique()}
    rows["bank"] = rows["bank"].map(names | {FEDERAL_RESERVE: FEDERAL_RESERVE})
    terms = read_scope_terms(context)[POOLED]
    return TermWeights.from_rows(rows, terms, documents.set_index("doc_id")["bank"])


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
