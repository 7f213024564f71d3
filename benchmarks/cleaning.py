"""What each cleaning rule removes and costs, and how finding duplicates grows. Prints samples."""

import random
import sys
import time
from collections import defaultdict
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.setup import CORPUS, time_call
from cbtext_spark.ingest.parse.cleaning import RULES
from cbtext_spark.ingest.parse.minhash import compute_sketch, find_near_duplicates


def run_benchmark() -> dict[str, Any]:
    corpus = pd.read_parquet(CORPUS)
    texts = corpus["text"].tolist()
    rules = {}
    rng = random.Random(0)
    words = original = np.array([len(text.split()) for text in texts])
    for rule in RULES:
        started = time.process_time()
        cleaned = list(map(rule, texts))
        seconds = time.process_time() - started
        remaining = np.array([len(text.split()) for text in cleaned])
        lost = (words - remaining) / np.maximum(words, 1)
        rules[rule.__name__] = {
            "cpu_seconds": seconds,
            "documents_changed": sum(a != b for a, b in zip(texts, cleaned, strict=True)),
            "share_of_words_removed": (words - remaining).sum() / original.sum(),
            "documents_losing_half": int((lost > 0.5).sum()),
        }
        for n in np.argsort(-lost)[:6] if lost.max() > 0.1 else []:
            kept = set(cleaned[n].split("\n"))
            removed_lines = [line[:90] for line in texts[n].split("\n") if line not in kept]
            print(
                rule.__name__,
                f"{lost[n]:.0%}",
                corpus["id"][n],
                rng.choices(removed_lines, k=4),
                file=sys.stderr,
            )
        texts = cleaned
        words = remaining

    sketches = list(map(compute_sketch, texts))
    days = np.array(corpus["date"].tolist(), "datetime64[D]").astype(np.int64)
    growth = defaultdict(list)
    for scale in (1, 1, 10):  # all in one bank, and ten times as many on each day: the hard case
        salted = [np.sort(sketch ^ np.uint64(copy)) for copy in range(scale) for sketch in sketches]
        arguments = (
            salted,
            np.tile(days, scale),
            np.tile(words, scale),
            corpus["kind"].tolist() * scale,
        )
        growth[scale].append(time_call(lambda: list(find_near_duplicates(*arguments)))[0])  # noqa: B023
    return {
        "rules": rules,
        "duplicate_search_seconds": {f"{n}x": runs[-1] for n, runs in growth.items()},
    }
