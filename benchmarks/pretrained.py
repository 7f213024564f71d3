"""Sentences and a model for the benchmarks of pretrained models."""

import random

import pandas as pd
import pyarrow as pa

from benchmarks.setup import FED
from cbtext_spark.ingest.parse.cleaning import clean_text
from cbtext_spark.text.sentences import split_sentences

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def sample_sentences(count: int) -> list[str]:
    speeches = pd.read_parquet(FED).query("kind == 'speech'")["text"].sample(300, random_state=0)
    sentences = split_sentences(pa.array(map(clean_text, speeches))).texts
    return random.Random(0).sample([text for text in sentences if len(text) < 1000], count)
