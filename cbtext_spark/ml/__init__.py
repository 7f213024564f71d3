"""Stages for a `pyspark.ml.Pipeline`, over the caller's DataFrames and with no warehouse."""

from cbtext_spark.ml.scores import StanceScorer, ToneScorer
from cbtext_spark.ml.text import TermTokenizer, TermTokenizerModel, TextCleaner
from cbtext_spark.ml.topics import FanoutLDA, FanoutLDAModel

__all__ = [
    "FanoutLDA",
    "FanoutLDAModel",
    "StanceScorer",
    "TermTokenizer",
    "TermTokenizerModel",
    "TextCleaner",
    "ToneScorer",
]
