"""The `index` stage: scores, topic shares, labels -> sentiment_index and its companions."""

import datetime as dt
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import pandas as pd
from pydantic import BaseModel

from cbtext_spark.config.loading import fingerprint_settings
from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.hashing import compute_digest
from cbtext_spark.index import aggregation, series, tables
from cbtext_spark.index.vintages import record_vintage
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.measures.classify.stage import ClassifyStage
from cbtext_spark.measures.classify.tables import DOCUMENT_CLASSES
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.stage import Stage
from cbtext_spark.sentiment.lexicons import list_lexicon_names, load_lexicons
from cbtext_spark.sentiment.stage import SENTIMENT_STAGE
from cbtext_spark.sentiment.tables import DOCUMENT_SENTIMENT
from cbtext_spark.spark.arrow import to_records
from cbtext_spark.text.matcher import Lexicon
from cbtext_spark.tokens.stage import TOKENIZE_STAGE
from cbtext_spark.topics.labels_stage import LABELS_STAGE
from cbtext_spark.topics.seeds_stage import SEEDS_STAGE
from cbtext_spark.topics.tables import DOCUMENT_SEEDS, DOCUMENT_TOPICS, HEADLINE, TOPIC_LABELS


class LatestValue(BaseModel):
    bank: str
    month: dt.date
    value: float
    documents: int
    filtered: float | None


class IndexSummary(BaseModel):
    latest: list[LatestValue]
    vintage: int
    # What the stored parameters of CBSIw, and of the sub-indices, were estimated under. None
    # accepts the parameters of a migrated warehouse.
    scores_key: str | None = None
    labels_key: str | None = None


class IndexStage(Stage[IndexSummary]):
    """Its fitted state, the fixed weights and Kalman variances, is kept in `index_series`."""

    name = "index"
    dependencies = (SENTIMENT_STAGE, LABELS_STAGE)
    summary_type = IndexSummary
    aggregate_tables = (
        tables.SENTIMENT_INDEX,
        tables.INDEX_DOCUMENTS,
        tables.INDEX_PERIODS,
        tables.INDEX_CHANGES,
        tables.INDEX_SERIES,
    )

    def get_dependencies(self, context: RunContext) -> Sequence[Stage[Any]]:
        name = context.settings.index.lexicon
        classifiers = [ClassifyStage(name)] if name in context.manifest.classifiers else []
        seeds = [SEEDS_STAGE] if context.settings.labels.rule == "documents" else []
        return [*self.dependencies, *seeds, *classifiers]

    def fingerprint_settings(self, context: RunContext) -> object:
        name = context.settings.index.lexicon
        known_names = list_lexicon_names(context.settings.sentiment)
        known_names += context.manifest.polar_classifiers
        if name not in known_names:
            raise UserError(
                f"index.lexicon names '{name}', which is neither in sentiment.lexicons nor a "
                f"classifier with a positive and a negative class. {suggest_name(name, known_names)}"
            )
        return name

    def aggregate(self, context: RunContext) -> IndexSummary:
        previous_documents = context.warehouse.read_pandas(tables.INDEX_DOCUMENTS)
        context.progress.start_step("labelling documents", 0.6)
        documents = _build_index_documents(context)
        context.overwrite_table(tables.INDEX_DOCUMENTS, documents)
        sums = aggregation.sum_by_month(documents)
        context.progress.start_step("filtering", 0.4)
        keys = _compute_parameter_keys(context)
        monthly = series.compute_means(sums, "M").rename(columns={"period": "month"})
        parameters = series.estimate_parameters(monthly, _read_frozen_parameters(context, *keys))
        monthly = series.add_filtered_level(monthly, parameters)
        model_ids = sums.dropna(subset="model_id").groupby("bank")["model_id"].first()
        monthly["model_id"] = monthly["bank"].map(model_ids.to_dict().get)
        periods = [
            series.compute_means(sums, frequency[0].upper()).assign(frequency=frequency)
            for frequency in ("quarter", "year")
        ]
        names = {"measure": "tone", "lexicon": context.settings.index.lexicon}
        monthly = monthly.assign(**names)
        context.overwrite_table(tables.SENTIMENT_INDEX, monthly)
        context.overwrite_table(tables.INDEX_PERIODS, pd.concat(periods).assign(**names))
        context.overwrite_table(tables.INDEX_CHANGES, series.decompose_changes(monthly, parameters))
        context.overwrite_table(tables.INDEX_SERIES, series.describe_series(monthly, parameters))
        headline = monthly[monthly["series"] == HEADLINE].dropna(subset="value")
        return IndexSummary(
            latest=[LatestValue(**row) for row in to_records(headline.groupby("bank").tail(1))],
            vintage=record_vintage(context, monthly, previous_documents),
            scores_key=keys[0],
            labels_key=keys[1],
        )


INDEX_STAGE = IndexStage()


def _build_index_documents(context: RunContext) -> pd.DataFrame:
    map_batches = context.warehouse.map_batches
    labels = context.warehouse.read_pandas(TOPIC_LABELS)
    shares = map_batches(
        DOCUMENT_TOPICS,
        DOCUMENT_TOPICS.names,
        None,
        lambda batch: aggregation.sum_label_shares(batch.to_pandas(), labels),
    )
    seeds: Iterable[pd.DataFrame] = ()
    if context.settings.labels.rule == "documents":
        columns = ["doc_id", "label", "share"]
        seeds = map_batches(
            DOCUMENT_SEEDS, columns, None, lambda b: aggregation.pivot_seed_shares(b.to_pandas())
        )
    rows = context.warehouse.read_pandas(DOCUMENTS, ["doc_id", "bank", "date"])
    return rows.join(aggregation.label_documents(rows["doc_id"], shares, seeds)).assign(
        month=[date.replace(day=1) for date in rows["date"]],
        net_score=rows["doc_id"].map(read_scores(context, context.settings.index.lexicon)),
    )


def load_index_lexicon(context: RunContext) -> Lexicon | None:
    """Return the lexicon that drives the index, or None if a classifier does."""
    lexicons = {lexicon.name: lexicon for lexicon in load_lexicons(context.settings.sentiment)}
    return lexicons.get(context.settings.index.lexicon)


def read_scores(
    context: RunContext, name: str, doc_ids: Collection[str] | None = None
) -> pd.Series:
    """Return the `net_score` by the lexicon or classifier `name`, indexed by `doc_id`."""
    is_classifier = name in context.manifest.classifiers
    table, key = (DOCUMENT_CLASSES, "model") if is_classifier else (DOCUMENT_SENTIMENT, "lexicon")
    rows = context.warehouse.read_pandas(table, ["doc_id", key, "net_score"], doc_ids)
    return rows[rows[key] == name].set_index("doc_id")["net_score"]


def _compute_parameter_keys(context: RunContext) -> tuple[str, str]:
    """Return a hash of the training corpus and the scoring method, and one of the labels."""
    name = context.settings.index.lexicon
    method = fingerprint_settings(context.settings.sentiment)
    method["lexicons"] = [entry for entry in method["lexicons"] if entry[0] == name]
    classifier = context.manifest.classifiers.get(name)
    training_id = context.get_record(TOKENIZE_STAGE).training_snapshot_id
    labels = context.warehouse.read_pandas(TOPIC_LABELS, ["model_id", "topic", "label"])
    label_method = fingerprint_settings(context.settings.labels, exclude=["min_match"])
    return (
        compute_digest(
            training_id,
            name,
            classifier.model_dump(exclude={"training_rows"}) if classifier else method,
        ),
        compute_digest(labels.to_numpy().tolist(), label_method),
    )


def _read_frozen_parameters(context: RunContext, scores_key: str, labels_key: str) -> pd.DataFrame:
    """Return the rows of `index_series` whose parameters are still valid under the two keys."""
    previous = context.find_summary(INDEX_STAGE)
    rows = context.warehouse.read_pandas(tables.INDEX_SERIES)
    if previous is None or previous.scores_key not in (None, scores_key):
        return rows[:0]
    return rows if previous.labels_key in (None, labels_key) else rows[rows["series"] == HEADLINE]
