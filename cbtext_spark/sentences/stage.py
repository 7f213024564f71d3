"""The `sentences` stage: documents -> sentences, document_themes."""

from collections.abc import Callable
from dataclasses import replace
from operator import itemgetter
from typing import Any

import pandas as pd
import pyarrow as pa
from pydantic import BaseModel

from cbtext_spark.config.loading import fingerprint_settings
from cbtext_spark.config.settings import Settings
from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.ingest.chunked_texts import ChunkedTexts, scan_chunked_texts
from cbtext_spark.ingest.stage import INGEST_STAGE
from cbtext_spark.measures.classify.stage import create_loader
from cbtext_spark.measures.compact.model import load_sentence_model
from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.runner.stage import Stage, TableRows
from cbtext_spark.sentences.analyzer import (
    BUILT_IN_MODEL,
    RULES,
    SentenceAnalyzer,
    StanceClassifier,
)
from cbtext_spark.sentences.rules import RULES_FILE, WordLists, load_rules
from cbtext_spark.sentences.tables import DOCUMENT_THEMES, SENTENCES
from cbtext_spark.sentences.themes import THEMES_FILE, load_themes
from cbtext_spark.sentiment.lexicons import load_lexicons
from cbtext_spark.spark.batches import cache_rdd
from cbtext_spark.warehouse.manifest import SavedClassifier


class SentencesSummary(BaseModel):
    sentences: dict[str, int]  # by theme
    unmatched_themes: list[str]


class SentencesStage(Stage[SentencesSummary]):
    name = "sentences"
    version = 2  # also increase it with a new built-in model
    word_lists = (RULES_FILE, THEMES_FILE, "masks.txt")
    dependencies = (INGEST_STAGE,)
    summary_type = SentencesSummary
    document_tables = (SENTENCES, DOCUMENT_THEMES)

    def fingerprint_settings(self, context: RunContext) -> object:
        settings = context.settings
        model_record = find_stance_classifier(context)
        return (
            fingerprint_settings(settings.sentences),
            fingerprint_settings(settings.sentiment, exclude=["lexicons"]),
            model_record and (model_record.weights, model_record.polar_classes),
        )

    def transform(self, context: RunContext, batch: DocumentBatch) -> TableRows:
        analyzer = create_analyzer(context)

        def analyze_batch(texts: ChunkedTexts) -> list[pa.Table]:
            doc_ids = texts.rows["doc_id"]
            analysis = analyzer.analyze_documents(*texts)
            return [
                rows.append_column("doc_id", doc_ids.take(rows["document"])) for rows in analysis
            ]

        texts = scan_chunked_texts(context, batch)
        with cache_rdd(texts.map(analyze_batch)) as analyses:  # one pass gives both tables
            for index, table in enumerate(self.document_tables):
                yield table, analyses.map(itemgetter(index))

    def aggregate(self, context: RunContext) -> SentencesSummary:
        rows = context.warehouse.read_pandas(DOCUMENT_THEMES, ["theme", "sentences"])
        counts = rows.groupby("theme")["sentences"].sum()
        return SentencesSummary(
            sentences=counts.to_dict(), unmatched_themes=list(counts.index[counts == 0])
        )


SENTENCES_STAGE = SentencesStage()


def selects_rules(settings: Settings) -> bool:
    """Return whether `settings` select the rules in place of the built-in model."""
    return bool(settings.sentences.rules_file) or settings.sentences.stance_model == RULES


def load_analyzer(settings: Settings) -> SentenceAnalyzer:
    """Return the analyzer for `settings`, without any classifier of the warehouse."""
    return SentenceAnalyzer(
        WordLists(load_themes(settings.sentences.themes_file)),
        load_rules(settings.sentences.rules_file),
        load_lexicons(settings.sentiment)[0],
        settings.sentiment.min_hits,
        uses_rules=selects_rules(settings),
    )


def get_stance_source(settings: Settings) -> str:
    """Return the name of the classifier, the rules or the model that decides stance."""
    return settings.sentences.stance_model or (
        RULES if settings.sentences.rules_file else BUILT_IN_MODEL
    )


def add_stance_words(settings: Settings, rows: pd.DataFrame, sentences: list[str]) -> pd.DataFrame:
    """Return `rows` with the built-in model's `stance_words` for `sentences`, which are not stored."""
    if get_stance_source(settings) != BUILT_IN_MODEL:
        return rows
    reasons = load_sentence_model().list_reasons(sentences, rows["stance"].to_numpy())
    stored = rows["stance_words"].astype("str")  # the rules', until format 2 is migrated
    return rows.assign(stance_words=stored.where(stored.notna(), pd.array(reasons, "str")))


def create_analyzer(
    context: RunContext,
    create_model_loader: Callable[[RunContext, SavedClassifier], Callable[[], Any]] = create_loader,
) -> SentenceAnalyzer:
    """Return the analyzer for the settings; by default, its classifier loads on the executors."""
    analyzer = load_analyzer(context.settings)
    if not (model_record := find_stance_classifier(context)):
        return analyzer
    classifier = StanceClassifier(
        create_model_loader(context, model_record), *model_record.polar_classes
    )
    return replace(analyzer, classifier=classifier)


def find_stance_classifier(context: RunContext) -> SavedClassifier | None:
    name = context.settings.sentences.stance_model
    usable = context.manifest.polar_classifiers
    if name and name not in (*usable, RULES):
        raise UserError(
            f"sentences.stance_model names '{name}', which is not a saved classifier with a "
            f"positive and a negative class. {suggest_name(name, [*usable, RULES])}"
        )
    return usable.get(name or "")
