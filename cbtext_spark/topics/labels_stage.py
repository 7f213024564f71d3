"""The `labels` stage: topics, the user's labels -> topic_labels, label_summary."""

import pandas as pd
from pydantic import BaseModel

from cbtext_spark.config.loading import fingerprint_settings
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.stage import Stage
from cbtext_spark.topics import labels
from cbtext_spark.topics.seeds import SEED_FILES
from cbtext_spark.topics.stage import TOPICS_STAGE, load_topic_models
from cbtext_spark.topics.tables import LABEL_SUMMARY, TOPIC_LABELS
from cbtext_spark.topics.typical_documents import compute_typical_shares

_SUMMARY_TERM_COUNT = 8


class LabelledTopic(BaseModel):
    label: str
    doubtful: bool
    terms: list[str]
    name: str | None = None


class LabelsSummary(BaseModel):
    topics: dict[str, list[LabelledTopic]]  # by scope


class LabelsStage(Stage[LabelsSummary]):
    name = "labels"
    command = "topics"
    word_lists = tuple(SEED_FILES.values())
    dependencies = (TOPICS_STAGE,)
    summary_type = LabelsSummary
    aggregate_tables = (TOPIC_LABELS, LABEL_SUMMARY)
    follows_corpus = False

    def fingerprint_settings(self, context: RunContext) -> object:
        user_labels = [label.model_dump() for label in context.manifest.user_labels]
        return fingerprint_settings(context.settings.labels), user_labels

    def aggregate(self, context: RunContext) -> LabelsSummary:
        uses_documents = context.settings.labels.rule == "documents"
        typical_shares = compute_typical_shares(context) if uses_documents else None
        label_rows = []
        summary_rows = []
        topics = {}
        for model in load_topic_models(context):
            shares = (
                None if typical_shares is None else typical_shares.loc[model.model_id].to_numpy()
            )
            suggested = labels.suggest_labels(model, context.settings, shares)
            rows = labels.apply_user_labels(suggested, model, context.manifest.user_labels)
            label_rows.append(rows)
            summary_rows.append(labels.summarize_labels(model, rows))
            top_terms = model.to_topic_rows()["top_terms"]
            topics[model.scope] = [
                LabelledTopic(
                    label=row.label,
                    doubtful=row.doubtful,
                    terms=terms[:_SUMMARY_TERM_COUNT],
                    name=name,
                )
                for row, terms, name in zip(rows.itertuples(), top_terms, model.names, strict=True)
            ]
        context.overwrite_table(TOPIC_LABELS, pd.concat(label_rows))
        context.overwrite_table(LABEL_SUMMARY, pd.concat(summary_rows))
        context.execution.rows_in = sum(map(len, label_rows))
        return LabelsSummary(topics=topics)


LABELS_STAGE = LabelsStage()
