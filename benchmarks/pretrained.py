"""Our runtime on an executor's one core, against the plain transformers pipeline on one core."""

import random
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from benchmarks.setup import FED, time_call
from cbtext_spark.ingest.parse.cleaning import clean_text
from cbtext_spark.measures.embed.embeddings import normalize_vectors
from cbtext_spark.measures.embed.stage import DEFAULT_ENCODER
from cbtext_spark.measures.entities.stage import DEFAULT_TAGGER
from cbtext_spark.measures.entities.tagging import ENTITY_TYPES, find_named_mentions
from cbtext_spark.measures.pretrained import loading
from cbtext_spark.measures.pretrained.distribution import prepare_model
from cbtext_spark.measures.pretrained.onnx_model import OnnxModel
from cbtext_spark.measures.pretrained.sources import resolve_source
from cbtext_spark.text.sentences import split_sentences

CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SENTENCES = 1000


def sample_sentences(count: int) -> list[str]:
    speeches = pd.read_parquet(FED).query("kind == 'speech'")["text"].sample(300, random_state=0)
    sentences = split_sentences(pa.array(map(clean_text, speeches))).texts
    return random.Random(0).sample([text for text in sentences if len(text) < 1000], count)


def run_benchmark() -> dict[str, Any]:
    import torch
    from transformers import pipeline

    torch.set_num_threads(1)
    texts = sample_sentences(SENTENCES)

    def compare_with_pipeline(
        model: str, head: str, task: str, our_result: Any, **options: Any
    ) -> tuple[dict[str, float], Any, Any]:
        onnx_model = OnnxModel(prepare_model(resolve_source(model), head))
        plain = pipeline(task, model, **options)
        (our_seconds, results) = time_call(lambda: our_result(onnx_model))
        (seconds, expected) = time_call(lambda: plain(texts))
        return (
            {
                "seconds": our_seconds,
                "plain_seconds": seconds,
                "times_plain": seconds / our_seconds,
            },
            results,
            expected,
        )

    def predict_labels(onnx_model: OnnxModel) -> Any:
        return np.array(onnx_model.labels)[
            onnx_model.predict_probabilities(pa.array(texts)).argmax(axis=1)
        ]

    classes, results, expected = compare_with_pipeline(
        CLASSIFIER, loading.CLASSIFIER, "text-classification", predict_labels
    )
    classes["same"] = np.mean(results == [row["label"] for row in expected])

    tagging, results, expected = compare_with_pipeline(
        DEFAULT_TAGGER,
        loading.TAGGER,
        "ner",
        lambda onnx_model: find_named_mentions(onnx_model, texts),
        aggregation_strategy="first",
    )
    our_result = {(n, *mention) for n, subset in enumerate(results) for mention in subset}
    peer_result = {
        (n, e["start"], e["end"], ENTITY_TYPES[e["entity_group"]])
        for n, subset in enumerate(expected)
        for e in subset
        if e["entity_group"] in ENTITY_TYPES
    }
    tagging |= {
        "mentions": len(peer_result),
        "same": len(our_result & peer_result) / len(our_result | peer_result),
    }

    vectors, results, expected = compare_with_pipeline(
        DEFAULT_ENCODER,
        loading.ENCODER,
        "feature-extraction",
        lambda onnx_model: onnx_model.embed_sentences(texts),
    )
    cosines = (
        normalize_vectors(results)
        * normalize_vectors(np.array([np.mean(subset[0], axis=0) for subset in expected]))
    ).sum(axis=1)
    vectors |= {"mean_cosine": float(cosines.mean()), "least_cosine": float(cosines.min())}
    return {"sentences": SENTENCES, "classify": classes, "entities": tagging, "embed": vectors}
