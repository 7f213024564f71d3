"""The whole pipeline on 25,000 and on 250,000 generated documents."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.setup import (
    CBTEXT,
    FED,
    WORK_DIRECTORY,
    format_set_options,
    profile_command,
    read_stage_seconds,
    read_table,
)

SIZES = (25_000, 250_000)
# One grid at every size, so that only the data grows.
GRID = {"topics.engine": "fanout", "topics.k": [20], "topics.alpha": [0.11], "topics.beta": [0.11]}
_FILE_ROWS = 25_000
_SENTENCES = 10
_NEW_WORDS = 4


def write_documents(count: int) -> Path:
    """Write documents of real sentences and of words that no other has; half are of one bank."""
    shutil.rmtree(directory := WORK_DIRECTORY / "scale_input", ignore_errors=True)
    directory.mkdir(parents=True)
    texts = pd.read_parquet(FED).query("kind == 'speech'")["text"].astype(object)
    sentences = pd.Series(" ".join(" ".join(texts).split()).split(". "), dtype=object)
    sentences = sentences[sentences.str.len().between(60, 400)].to_numpy()
    rng = np.random.default_rng(0)
    for start in range(0, count, _FILE_ROWS):
        # Neighbouring sentences, so that a document has a subject.
        indices = rng.integers(len(sentences) - 200, size=(_FILE_ROWS, 1))
        indices = indices + rng.integers(200, size=(_FILE_ROWS, _SENTENCES))
        letters = rng.integers(ord("a"), ord("z"), (_FILE_ROWS, _NEW_WORDS, 9), np.uint8)
        letters[:, :, 0] = ord(" ")
        words = (row.tobytes().decode() for row in letters)
        columns = {
            "text": [
                ". ".join(s) + f"{w}." for s, w in zip(sentences[indices], words, strict=True)
            ],
            "bank": [f"Bank {max(n, 0)}" for n in rng.integers(-20, 20, _FILE_ROWS)],
            "date": (np.datetime64("2000-01-01") + rng.integers(9000, size=_FILE_ROWS)).tolist(),
        }
        pd.DataFrame(columns).to_parquet(directory / f"{start}.parquet", row_group_size=2500)
    return directory


def profile_size(count: int) -> dict[str, Any]:
    shutil.rmtree(warehouse := WORK_DIRECTORY / "scale", ignore_errors=True)
    command = [*CBTEXT, "run", write_documents(count), "-w", warehouse, *format_set_options(GRID)]
    result = profile_command(command)
    return result | {
        "documents": len(read_table(warehouse, "index_documents", ["doc_id"])),
        "storage_gb": sum(path.stat().st_size for path in warehouse.rglob("*")) / 2**30,
        "stages": read_stage_seconds(warehouse),
    }


def run_benchmark() -> dict[str, Any]:
    small, large = map(profile_size, SIZES)
    growth = large["seconds"] / small["seconds"] * SIZES[0] / SIZES[1]
    return {"small": small, "large": large, "time_for_each_document": growth}
