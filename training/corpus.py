"""The labelled and unlabelled sentences, as token ids."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cbtext_spark.ingest.parse.cleaning import clean_text
from cbtext_spark.measures.compact.model import UNKNOWN
from cbtext_spark.measures.compact.tokens import tokenize_sentences
from cbtext_spark.text.sentences import split_sentences
from training.files import CLASSES, write_rows
from training.splits import assign_split
from training.templates import generate_sentences

DATA = Path(os.environ.get("CBTEXT_DATA", Path(__file__).parents[2] / "shared" / "data"))
_VOCABULARY_SIZE = 25_000
_UNLABELLED_COUNT = 1_100_000
_GENERATED_COUNT = 12_000
_OTHER_WEIGHT = 0.25  # in the sample, of a sentence without such a word:
_ECONOMIC = "inflat|price|rate|growth|employ|wage|demand|econom|polic|purchas|labou?r|risk|outlook"


def read_labelled_sentences() -> pd.DataFrame:
    """Return both labelled files. A document, or a run of written pairs, is in one `split`."""
    labelled = pd.read_parquet(DATA / "sentences/model_labelled.parquet")
    labelled = labelled.assign(split=labelled["source_id"].map(assign_split), is_written=False)
    written = pd.read_csv(DATA / "sentences/model_written.csv")
    splits = [assign_split(index // 10).replace("test", "validation") for index in written.index]
    return pd.concat([labelled, written.assign(split=splits, is_written=True)], ignore_index=True)


def _to_key(sentence: str) -> str:
    return re.sub("[^a-z]+", "", sentence[:80].lower())[:40]


def sample_unlabelled_sentences(labelled: pd.DataFrame) -> list[str]:
    """Return sentences of the training documents, but none that starts like an evaluated one."""
    documents = pd.concat(
        pd.read_parquet(DATA / name, columns=["id", "text"]) for name in ("corpus", "speeches")
    )
    texts = documents["text"][documents["id"].isin(labelled.query("split == 'train'")["source_id"])]
    sentences = pd.Series(split_sentences(pa.array(map(clean_text, texts))).texts).drop_duplicates()
    sentences = sentences[sentences.str.len().between(30, 400)]
    excluded = labelled.query("split != 'train'")["text"].tolist()
    for name in ("fomc_hawkish_dovish.csv", "world_central_banks.csv"):
        excluded += pd.read_csv(DATA / "sentences" / name, keep_default_na=False)["text"].tolist()
    sentences = sentences[~sentences.map(_to_key).isin(set(map(_to_key, excluded)))]
    weights = np.where(sentences.str.contains(_ECONOMIC, case=False), 1, _OTHER_WEIGHT)
    priorities = np.random.default_rng(0).exponential(size=len(weights)) / weights
    return sentences.iloc[np.sort(np.argsort(priorities)[:_UNLABELLED_COUNT])].tolist()


def write_sentences(directory: Path) -> None:
    """Write `vocabulary.txt`, `labelled.parquet` and `unlabelled.parquet`."""
    labelled = read_labelled_sentences()
    labelled = labelled[labelled["split"] != "test"]
    sentences = [*labelled["text"], *sample_unlabelled_sentences(read_labelled_sentences())]
    tokens = tokenize_sentences(sentences)
    # Written sentences have words, such as "hike", that the banks seldom use.
    boosts = np.r_[np.where(labelled["is_written"], 50, 5), np.ones(len(sentences) - len(labelled))]
    counts = np.bincount(tokens.rows.values, np.repeat(boosts, tokens.rows.lengths))
    order = np.argsort(-counts, kind="stable")[:_VOCABULARY_SIZE]
    ids = np.full(len(tokens.distinct), UNKNOWN, np.int32)
    ids[order] = np.arange(len(order)) + UNKNOWN + 1
    words = ["[padding]", "something", *tokens.distinct.take(order).to_pylist()]
    (directory / "vocabulary.txt").write_text("\n".join(words))
    rows = pa.ListArray.from_arrays(tokens.rows.offsets, ids[tokens.rows.values])
    columns = labelled[["forward_looking", "uncertain", "split", "is_written"]].to_dict("list")
    columns["stance"] = labelled["stance"].map(CLASSES.index).tolist()
    write_rows(directory / "labelled.parquet", {"tokens": rows[: len(labelled)], **columns})
    write_rows(directory / "unlabelled.parquet", {"tokens": rows[len(labelled) :]})


def write_generated_sentences(directory: Path) -> None:
    """Write `generated.parquet`, in the ids of `vocabulary.txt`."""
    texts, signs, is_forward = zip(*generate_sentences(_GENERATED_COUNT), strict=True)
    tokens = tokenize_sentences(list(texts))
    words = pa.array((directory / "vocabulary.txt").read_text().split("\n"))
    ids = pc.index_in(tokens.distinct, words).fill_null(UNKNOWN).to_numpy()
    columns = {
        "tokens": pa.ListArray.from_arrays(tokens.rows.offsets, ids[tokens.rows.values]),
        "stance": [CLASSES.index("hawkish" if sign > 0 else "dovish") for sign in signs],
        "forward_looking": list(is_forward),
        "uncertain": [False] * len(texts),
        "split": ["train"] * len(texts),
        "is_written": [True] * len(texts),
    }
    write_rows(directory / "generated.parquet", columns)
