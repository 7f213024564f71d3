"""The share of a press conference's words that go to the right side: the bank's, or the reporters'."""

import re
from difflib import SequenceMatcher
from hashlib import md5
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.setup import CORPUS, DATA, FED, ROOT
from cbtext_spark.ingest.parse.cleaning import clean_text
from cbtext_spark.ingest.parse.transcripts import split_turns
from cbtext_spark.text.turns import QUESTION


def is_held_out(date: object) -> bool:
    """Return whether the documents of `date` were kept from the development of the rules."""
    return int(md5(str(date)[:10].encode()).hexdigest(), 16) % 2 == 1


def count_agreement(document: Any, words: list[str], is_question: list[bool]) -> tuple[int, int]:
    """Return how many of `words` the document's turns put on the right side, and how many it has."""
    text = clean_text(document.text)
    speaker = document.speaker if pd.notna(document.speaker) else None
    in_question = np.zeros(len(text), bool)
    for turn in split_turns(text, document.kind, speaker):
        in_question[turn.start : turn.end] = turn.section == QUESTION
    matches = list(re.finditer(r"\S+", text))
    actual = in_question[[match.end() - 1 for match in matches]]
    matcher = SequenceMatcher(None, words, [match[0] for match in matches], autojunk=False)
    blocks = matcher.get_matching_blocks()
    right = sum((actual[b : b + n] == is_question[a : a + n]).sum() for a, b, n in blocks)
    return int(right), sum(block.size for block in blocks)


def _summarize(counts: list[tuple[int, int]]) -> dict[str, Any]:
    right, total = np.sum(counts, axis=0).tolist()
    worst = min(a / b for a, b in counts)
    return {"transcripts": len(counts), "words": total, "right": right / total, "worst": worst}


def compare_fed() -> dict[str, Any]:
    turns = pd.read_csv(DATA / "transcripts/fomc_press_conference_turns.csv", keep_default_na=False)
    documents = pd.read_parquet(FED).query("kind == 'press_conference'")
    counts = []
    for document in documents[documents["date"].map(is_held_out)].itertuples():
        rows = turns[turns["date"] == str(document.date)[:10]]
        words = rows.assign(word=rows["text"].str.split()).explode("word").dropna()
        if len(words):
            is_question = ~words["speaker"].str.contains("chair", case=False)
            counts.append(count_agreement(document, words["word"].tolist(), is_question.tolist()))
    return _summarize(counts)


def compare_model_labelled(name: str) -> dict[str, Any]:
    """Compare with question_spans.csv, whose spans are indices into a text's words."""
    spans = pd.read_csv(ROOT / "benchmarks/question_spans.csv").query("file == @name")
    counts = []
    for document in pd.read_parquet(CORPUS / f"{name}.parquet").merge(spans).itertuples():
        words = str(document.text).split()
        is_question = np.zeros(len(words), bool)
        for span in str(document.spans).split():
            is_question[slice(*map(int, span.split("-")))] = True
        counts.append(count_agreement(document, words, is_question.tolist()))
    return _summarize(counts)


def run_benchmark() -> dict[str, Any]:
    others = {name: compare_model_labelled(name) for name in ("ecb", "bank_of_england")}
    return {"fed": compare_fed(), **others}
