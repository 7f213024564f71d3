"""roberta-base, fine-tuned on a published split of hawkish and dovish sentences."""

import shutil
from typing import Any

import pandas as pd
import pyarrow as pa

from benchmarks.pretrained import sample_sentences
from benchmarks.setup import (
    CBTEXT,
    DATA,
    FED,
    WORK_DIRECTORY,
    profile_command,
    read_table,
    time_call,
)
from cbtext_spark.api import SummaryProject
from cbtext_spark.measures.classify import storage
from cbtext_spark.spark.jars import get_cache_directory

BASE_MODEL = "FacebookAI/roberta-base"
SPLIT = "split_5768"
SENTENCES = 500


def run_benchmark() -> dict[str, Any]:
    shutil.rmtree(directory := WORK_DIRECTORY / "fine_tuning", ignore_errors=True)
    directory.mkdir(parents=True)
    pd.read_parquet(FED)[-1:].to_parquet(directory / "one.parquet")
    SummaryProject(warehouse := directory / "warehouse").ingest(directory / "one.parquet")
    command = ["classify", "--train", DATA / "sentences/fomc_hawkish_dovish.csv", "-w", warehouse]
    command += [
        "--split-column",
        SPLIT,
        "--base-model",
        BASE_MODEL,
        "--out",
        directory / "model.zip",
    ]
    (cache := directory / "cache").mkdir()  # without an earlier result
    (cache / "jars").symlink_to(get_cache_directory() / "jars")
    result = profile_command([*CBTEXT, *command], CBTEXT_CACHE=str(cache))
    scores = read_table(warehouse, "classifier_scores").set_index("scorer")

    import torch
    from transformers import pipeline

    torch.set_num_threads(1)
    saved, path = storage.read_exported_classifier(directory / "model.zip", directory)
    model = storage.load_weights(saved, lambda _: path)
    texts = sample_sentences(SENTENCES)
    # The pipeline's time does not depend on the weights, so its head stays untrained.
    plain = pipeline("text-classification", BASE_MODEL)
    seconds, _ = time_call(lambda: model.predict_probabilities(pa.array(texts)))
    plain_seconds, _ = time_call(lambda: plain(texts))
    return result | {
        "rows": int(scores["rows"].iloc[0]),
        "f1": scores["f1"].to_dict(),
        "sentences_per_second": SENTENCES / seconds,
        "plain_sentences_per_second": SENTENCES / plain_seconds,
        "times_plain": plain_seconds / seconds,
    }
