"""Sentence classification in Spark, and document scores from the classes."""

from collections.abc import Callable
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from cbtext_spark.measures.pretrained.sentence_inference import map_sentences
from cbtext_spark.spark.arrow import Columns


def predict_classes(model: Any, sentences: pa.StringArray) -> Columns:
    probabilities = model.predict_probabilities(sentences)
    return {
        "label": pa.array(model.labels).take(probabilities.argmax(axis=1)),
        "probability": probabilities.max(axis=1),
    }


def classify_sentences(
    documents: DataFrame, load_model: Callable[[], Any], is_neural: bool
) -> DataFrame:
    """Classify each sentence. `load_model` is called on the executors."""
    ddl = "label string, probability double"
    return map_sentences(
        documents, lambda texts: predict_classes(load_model(), texts), ddl, is_neural
    )


def aggregate_classes(sentences: DataFrame, polar_classes: list[str]) -> DataFrame:
    positive, negative = (F.count_if(F.col("label").isin(polar_classes[n : n + 1])) for n in (0, 1))
    net = (positive - negative) / F.count("*") if polar_classes else F.lit(None)
    return sentences.groupBy("doc_id").agg(
        F.count("*").alias("sentences"),
        positive.alias("positive"),
        negative.alias("negative"),
        net.alias("net_score"),
    )
