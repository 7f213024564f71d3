"""Spark ML stages for tone and stance."""

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.ml import Transformer
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from cbtext_spark.ingest.parse.transcripts import add_turns
from cbtext_spark.ml.base import ColumnStage, map_columns
from cbtext_spark.sentences.stage import load_analyzer
from cbtext_spark.sentences.themes import WHOLE_DOCUMENT
from cbtext_spark.sentiment.lexicons import load_lexicons
from cbtext_spark.sentiment.scores import score_documents
from cbtext_spark.spark.jvm import declare_param
from cbtext_spark.text.chunks import FORCED_END
from cbtext_spark.text.language import is_english
from cbtext_spark.text.turns import select_sections
from cbtext_spark.text.words import WordSequence


def _prepare_documents(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Return `batch` with `turns`, and an empty `clean_text`, which scores null, if not English."""
    texts = pc.replace_substring(batch["clean_text"], FORCED_END, " ")
    texts = pc.if_else(list(map(is_english, texts.to_pylist())), texts, "")
    return add_turns(batch.drop_columns("clean_text").append_column("clean_text", texts))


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
            words = WordSequence(select_sections(_prepare_documents(batch)))
            return next(score_documents(doc_ids, words, lexicons, settings.min_hits))["net_score"]

        tone = map_columns(score_batch, "double", clean_text=F.col(self.getInputCol()))
        return dataset.withColumn(self.getOutputCol(), tone)


class StanceScorer(Transformer, ColumnStage):
    """Gives `document_themes.stance` of the whole document: above 0 for hawkish."""

    kindCol = declare_param(
        "kindCol", "A column of kinds, which helps to find a press conference's questions."
    )
    defaults = {"inputCol": "clean_text", "outputCol": "stance", "kindCol": None}
    setting_keys = {"rulesFile": "sentences.rules_file"}

    def _transform(self, dataset: DataFrame) -> DataFrame:
        analyzer = load_analyzer(self._resolve_settings())

        def score_batch(batch: pa.RecordBatch) -> pa.ChunkedArray:
            themes = analyzer.analyze_documents(_prepare_documents(batch)).themes
            return themes.filter(pc.field("theme") == WHOLE_DOCUMENT)["stance"]

        text = F.col(self.getInputCol())
        kind = self._get_optional_column("kindCol")
        stance = map_columns(score_batch, "double", clean_text=text, kind=kind)
        return dataset.withColumn(self.getOutputCol(), stance)
