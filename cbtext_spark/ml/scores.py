"""Spark ML stages for tone and stance."""

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.ml import Transformer
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from cbtext_spark.ml.base import ColumnStage, map_columns
from cbtext_spark.sentences.stage import load_rule_analyzer, mark_statements
from cbtext_spark.sentences.themes import WHOLE_DOCUMENT
from cbtext_spark.sentiment.lexicons import load_lexicons
from cbtext_spark.sentiment.scores import score_documents
from cbtext_spark.spark.jvm import declare_param
from cbtext_spark.text.language import is_english
from cbtext_spark.text.words import WordSequence


def _blank_other_languages(batch: pa.RecordBatch) -> pa.StringArray:
    """Return the column `text` with an empty string, which scores null, for a non-English one."""
    return pc.if_else(list(map(is_english, batch["text"].to_pylist())), batch["text"], "")


class ToneScorer(Transformer, ColumnStage):
    """Gives `document_sentiment.net_score`, by the Loughran-McDonald list."""

    defaults = {"inputCol": "clean_text", "outputCol": "tone"}
    setting_keys = {
        "lexiconFile": "sentiment.lexicon_file",
        "extraNegative": "sentiment.extra_negative",
        "extraPositive": "sentiment.extra_positive",
        "negationWindow": "sentiment.negation_window",
        "mask": "sentiment.mask",
        "minHits": "sentiment.min_hits",
    }

    def _transform(self, dataset: DataFrame) -> DataFrame:
        settings = self._resolve_settings().sentiment
        lexicons = load_lexicons(settings)

        def score_batch(batch: pa.RecordBatch) -> pa.Array:
            doc_ids = pa.nulls(len(batch), pa.string())
            words = WordSequence(_blank_other_languages(batch))
            return next(score_documents(doc_ids, words, lexicons, settings.min_hits))["net_score"]

        tone = map_columns(score_batch, "double", text=F.col(self.getInputCol()))
        return dataset.withColumn(self.getOutputCol(), tone)


class StanceScorer(Transformer, ColumnStage):
    """Gives `document_themes.stance` of the whole document: above 0 for hawkish."""

    kindCol = declare_param("kindCol", "A column of kinds; a statement's decision weighs more.")
    defaults = {"inputCol": "clean_text", "outputCol": "stance", "kindCol": None}
    setting_keys = {"rulesFile": "sentences.rules_file"}

    def _transform(self, dataset: DataFrame) -> DataFrame:
        analyzer = load_rule_analyzer(self._resolve_settings())

        def score_batch(batch: pa.RecordBatch) -> pa.ChunkedArray:
            themes = analyzer.analyze_texts(
                _blank_other_languages(batch), mark_statements(batch)
            ).themes
            return themes.filter(pc.field("theme") == WHOLE_DOCUMENT)["stance"]

        text = F.col(self.getInputCol())
        kind = self._get_optional_column("kindCol")
        stance = map_columns(score_batch, "double", text=text, kind=kind)
        return dataset.withColumn(self.getOutputCol(), stance)
