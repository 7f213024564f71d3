"""Spark ML stages for the `fanout` LDA."""

import base64
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.ml import Estimator, Model
from pyspark.ml.functions import array_to_vector
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from cbtext_spark.dtm.matrix import count_known_terms, hash_documents
from cbtext_spark.dtm.tables import POOLED
from cbtext_spark.dtm.terms import choose_vocabulary, count_terms
from cbtext_spark.errors import UserError
from cbtext_spark.ml.base import ColumnStage, FittedStage, map_columns
from cbtext_spark.spark.batches import Batches, cache_rdd, to_batches
from cbtext_spark.spark.jvm import declare_param
from cbtext_spark.spark.session import refuse_spark_connect
from cbtext_spark.topics.cells import (
    drop_empty_rows,
    sort_rows,
    to_count_matrix,
)
from cbtext_spark.topics.fanout import MAX_ENTRIES
from cbtext_spark.topics.lda import TrainingSet, infer_topic_shares
from cbtext_spark.topics.matrices import CountMatrix
from cbtext_spark.topics.model import TopicModel


class _LDAParams(ColumnStage):
    docIdCol = declare_param(
        "docIdCol", "A column of ids, which order the rows and decide which are held out."
    )
    defaults = {"inputCol": "tokens", "outputCol": "topicDistribution", "docIdCol": None}
    defaults |= {"k": 10, "alpha": 0.11, "beta": 0.11, "seed": 0, "heldOut": 0.0}
    setting_keys = {
        **{name: f"topics.pick.{name}" for name in ("k", "alpha", "beta", "seed")},
        "minDF": "dtm.min_df",
        "maxDF": "dtm.max_df",
        "vocabSize": "dtm.max_terms",
        "heldOut": "dtm.held_out",
    }


class FanoutLDAModel(Model, _LDAParams, FittedStage):
    """Gives a vector of `document_topics.share`, or null for a document with no known term."""

    @property
    def vocabulary(self) -> list[str]:
        return list(self.state["terms"])

    def describeTopics(self, maxTermsPerTopic: int = 10) -> DataFrame:
        """Return `topic`, `termIndices` in `vocabulary`, and `termWeights`, as MLlib's model does."""
        model = self._build_topic_model()
        weights = (model.topics / model.totals).T
        indices = np.argsort(-weights, axis=1, kind="stable")[:, :maxTermsPerTopic]
        rows = [(n, top.tolist(), weights[n, top].tolist()) for n, top in enumerate(indices)]
        schema = "topic int, termIndices array<int>, termWeights array<double>"
        return SparkSession.active().createDataFrame(rows, schema)

    def toLocal(self) -> Any:
        """Return an MLlib `LocalLDAModel`, whose features are counts of `vocabulary`."""
        return self._build_topic_model().to_mllib(SparkSession.active())

    def _build_topic_model(self) -> TopicModel:
        terms = self.vocabulary
        (alpha, beta) = map(self.getOrDefault, ("alpha", "beta"))
        topics = np.frombuffer(base64.b64decode(self.state["topics"]), "<f4")
        return TopicModel(POOLED, self.uid, alpha, beta, terms, topics.reshape(len(terms), -1))

    def _transform(self, dataset: DataFrame) -> DataFrame:
        model = self._build_topic_model()
        output = self.getOutputCol()

        def infer_batch(batch: pa.RecordBatch) -> pa.Array:
            counts = to_count_matrix(count_known_terms(batch["tokens"], model.terms))
            shares = infer_topic_shares(counts, model.topics, model.alpha)
            return pa.array(list(shares), mask=np.diff(counts.offsets) == 0)

        shares = map_columns(infer_batch, "array<double>", tokens=F.col(self.getInputCol()))
        vector = F.when(F.col(output).isNotNull(), array_to_vector(F.col(output)))
        return dataset.withColumn(output, shares).withColumn(output, vector)


class FanoutLDA(Estimator[FanoutLDAModel], _LDAParams):
    """Chooses a vocabulary as the `dtm` stage does, and fits one model on the driver."""

    def _fit(self, dataset: DataFrame) -> FanoutLDAModel:
        refuse_spark_connect(dataset.sparkSession)
        settings = self._resolve_settings()
        tokens = F.col(self.getInputCol())
        key = F.coalesce(self._get_optional_column("docIdCol"), F.concat_ws(" ", tokens))
        doc_id = F.when(key.rlike("^[0-9a-f]{16}$"), key).otherwise(F.md5(key))  # a hash either way
        columns = {"doc_id": doc_id, "tokens": tokens, "scope": F.lit(POOLED)}
        rows = dataset.withColumns(columns).select(*columns).dropna()
        with cache_rdd(to_batches(rows)) as batches:
            sizes = {POOLED: batches.map(len).sum()}
            vocabulary = choose_vocabulary(count_terms(batches), sizes, settings.dtm)
            if len(vocabulary) < 2:
                raise UserError("Pruning left no vocabulary. Lower minDF, or raise maxDF.")
            terms = vocabulary["term"].tolist()
            share = MAX_ENTRIES / vocabulary["doc_freq"].sum()
            counts = _collect_counts(batches, terms, settings.dtm.held_out, share)
        training = TrainingSet(counts, len(terms))
        content = (
            training.sort_topics(training.fit(**dict(settings.topics.pick))).astype("<f4").tobytes()
        )
        model = self._copyValues(FanoutLDAModel())
        model.state = {"terms": terms, "topics": base64.b64encode(content).decode()}
        return model


def _collect_counts(
    batches: Batches, terms: list[str], held_out: float, share: float
) -> CountMatrix:
    """Return the counts of a `share` of the documents that are not in the `held_out` share."""

    def count_batch(batch: pa.RecordBatch) -> pa.RecordBatch:
        ids = batch["doc_id"]
        rows = pa.record_batch({"doc_id": ids} | count_known_terms(batch["tokens"], terms))
        is_kept = pc.and_(hash_documents(ids) >= held_out, hash_documents(ids, 8) < share)
        return drop_empty_rows(rows.filter(is_kept))

    return sort_rows(pa.Table.from_batches(batches.map(count_batch).collect()))[1]
