"""Each command of docs/toolbox.md once, on the Fed Board's documents or its latest speeches."""

import os
import shutil
import sys
from pathlib import Path
from typing import Any

from benchmarks.setup import CBTEXT, DATA, FED, WORK_DIRECTORY, profile_command, read_table

WAREHOUSE = WORK_DIRECTORY / "toolbox"
CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SPACY_PIPELINE = os.environ.get("CBTEXT_SPACY_PIPELINE", "en_core_web_sm")


def select_latest_speeches(count: int) -> list[object]:
    dates = read_table(WAREHOUSE, "documents", ["date", "kind"]).query("kind == 'speech'")["date"]
    return ["--kind", "speech", "--since", sorted(dates)[-count]]


def read_mentions() -> set[tuple[object, ...]]:
    rows = read_table(WAREHOUSE, "entities", ["doc_id", "start", "end", "type"])
    rows = rows[rows["type"].isin(["person", "organization", "place"])]
    return set(rows.itertuples(index=False, name=None))


def write_glove_file() -> Path:
    rows = read_table(WAREHOUSE, "word_vectors").query("model == 'word2vec'")
    lines = (f"{row.term} {' '.join(map(str, row.vector))}\n" for row in rows.itertuples())
    (path := WORK_DIRECTORY / "glove.txt").write_text("".join(lines))
    return path


def run_benchmark() -> dict[str, Any]:
    seconds = {}

    def time_command(name: str, *arguments: object) -> None:
        seconds[name] = profile_command([*CBTEXT, *arguments, "-w", WAREHOUSE])["seconds"]
        print(name, seconds[name], file=sys.stderr, flush=True)

    shutil.rmtree(WAREHOUSE, ignore_errors=True)
    time_command("run", "run", FED, "--engine", "fanout")
    many = select_latest_speeches(100)
    few = select_latest_speeches(50)
    time_command("entities", "entities", *many)
    default = read_mentions()
    time_command("entities, spaCy", "entities", "--model", SPACY_PIPELINE, *many)
    spacy = read_mentions()
    time_command("measure", "measure")
    time_command("index, lexicon", "index", "--set", 'sentiment.lexicons=["uncertainty"]')
    sentences = DATA / "sentences/fomc_hawkish_dovish.csv"
    export = WORK_DIRECTORY / "stance.zip"
    time_command("classify, trained", "classify", "--train", sentences, "--name", "hawks")
    time_command("classify, export", "classify", "--model", "hawks", "--out", export)
    (speech := WORK_DIRECTORY / "speech.txt").write_text(
        read_table(WAREHOUSE, "documents")["text"][0]
    )
    time_command("score, exported", "score", speech, "--model", export)
    time_command("index, classifier", "index", "--set", "index.lexicon=hawks")
    time_command("classify, pretrained", "classify", "--model", CLASSIFIER, "--name", "sst", *few)
    for method in ("word2vec", "doc2vec", "lsa"):
        time_command(f"embed, {method}", "embed", "--method", method)
    time_command("embed, words", "embed", "--model", write_glove_file())
    time_command("embed, sentence", "embed", "--method", "sentence", *few)
    time_command("similar, word", "similar", "--word", "inflation")
    time_command(
        "similar, text", "similar", "--text", "central bank digital currency", "--by", "word2vec"
    )
    time_command("similar, doc", "similar", "--doc", min(default)[0])
    time_command("similar, previous", "similar", "--previous", "--kind", "statement")
    time_command(
        "fill-mask", "fill-mask", "The Committee decided to [MASK] the federal funds rate."
    )
    return {
        "seconds": seconds,
        "documents": len(read_table(WAREHOUSE, "documents", ["doc_id"])),
        "spacy_ratio": seconds["entities"] / seconds["entities, spaCy"],
        "mentions": {"default": len(default), "spacy": len(spacy), "both": len(default & spacy)},
    }
