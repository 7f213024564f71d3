"""Spark ML stages for cleaning and tokens."""

import pandas as pd
import pyarrow as pa
from pyspark.ml import Estimator, Model, Transformer
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from cbtext_spark.ingest.chunked_texts import ChunkedTexts
from cbtext_spark.ingest.parse.cleaning import clean_text
from cbtext_spark.ingest.parse.transcripts import add_turns
from cbtext_spark.ml.base import ColumnStage, FittedStage, map_columns
from cbtext_spark.spark.batches import to_batches
from cbtext_spark.spark.jvm import declare_param
from cbtext_spark.spark.session import refuse_spark_connect
from cbtext_spark.tokens.tables import PHRASES
from cbtext_spark.tokens.tokenizer import TokenizerState, tokenize_documents, tokenize_locally


class TextCleaner(Transformer, ColumnStage):
    """Gives `documents.clean_text`: repaired characters, and no references or page headers."""

    defaults = {"inputCol": "text", "outputCol": "clean_text"}

    def _transform(self, dataset: DataFrame) -> DataFrame:
        def clean_batch(batch: pa.RecordBatch) -> pa.Array:
            return pa.array(map(clean_text, batch["text"].to_pylist()), pa.string())

        cleaned = map_columns(clean_batch, "string", text=F.col(self.getInputCol()))
        return dataset.withColumn(self.getOutputCol(), cleaned)


class _TokenizerParams(ColumnStage):
    speakerCol = declare_param("speakerCol", "A column of speakers, whose names are stop words.")
    defaults = {"inputCol": "clean_text", "outputCol": "tokens", "speakerCol": None}
    setting_keys = {
        "form": "tokens.form",
        "phrases": "tokens.phrases",
        "phraseMinCount": "tokens.phrase_min_count",
        "phraseThreshold": "tokens.phrase_threshold",
        "stopWords": "tokens.stop_words",
    }

    def _get_document_columns(self) -> dict[str, Column]:
        return {"clean_text": F.col(self.getInputCol()), "doc_id": F.lit(""), "bank": F.lit("")}


class TermTokenizerModel(Model, _TokenizerParams, FittedStage):
    """Gives `tokens.tokens`, under the learned names and phrases."""

    def _transform(self, dataset: DataFrame) -> DataFrame:
        settings = self._resolve_settings().tokens
        phrases = pd.DataFrame(self.state["phrases"], columns=PHRASES.names)
        state = TokenizerState(self.state["names"], phrases)

        def tokenize_batch(batch: pa.RecordBatch) -> pa.Array:
            return tokenize_locally(ChunkedTexts.from_rows(add_turns(batch)), settings, state)[
                "tokens"
            ]

        tokens = map_columns(tokenize_batch, "array<string>", **self._get_document_columns())
        return dataset.withColumn(self.getOutputCol(), tokens)


class TermTokenizer(Estimator[TermTokenizerModel], _TokenizerParams):
    """Learns the people's names and the collocations of a corpus."""

    def _fit(self, dataset: DataFrame) -> TermTokenizerModel:
        refuse_spark_connect(dataset.sparkSession)
        columns = self._get_document_columns()
        documents = dataset.withColumns(columns).select(*columns).dropna()
        speakers = dataset.select(self._get_optional_column("speakerCol")).dropna().distinct()
        with tokenize_documents(
            dataset.sparkSession,
            to_batches(documents).map(add_turns).map(ChunkedTexts.from_rows),
            self._resolve_settings().tokens,
            speakers=[speaker for (speaker,) in speakers.collect()],
        ) as (_, state):
            model = self._copyValues(TermTokenizerModel())
            model.state = {"names": state.names, "phrases": state.phrases.to_dict("records")}
        return model
