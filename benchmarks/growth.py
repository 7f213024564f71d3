"""The time of the parser on repetitive texts, at one length and at ten times that length."""

import random
import time
from typing import Any

import pandas as pd

from benchmarks.metadata import parse_texts

FRAGMENTS = (
    *("\nReferences\n", "Return to text", "\n1. ", "See ", "(2020), ", "   ", "\n", "A", "a", "9"),
    *("?\n", "\nQuestion: ", "\nCHAIR A. ", "interview with ", "BIS Review 1/2000 ", "Thank you. "),
    *(
        "Speech by Mr ",
        "Bank of ",
        ", Governor ",
        ": ",
        ". ",
        "-\n",
        "@",
        "www.",
        "&#",
        "\ufffe",
        "fi ",
    ),
)
_LENGTH = 20_000
_PATTERN_COUNT = 150
_MIN_SECONDS = 0.02  # a ratio of shorter times is noise


def time_parser(pattern: str, length: int) -> float:
    text = "Bank of England\n2 May 2012\n" + pattern * (length // len(pattern))
    started = time.process_time()
    parse_texts(pd.Series([text]))
    return time.process_time() - started


def run_benchmark() -> dict[str, Any]:
    rng = random.Random(0)
    mixtures = ("".join(rng.sample(FRAGMENTS, 3)) for _ in range(_PATTERN_COUNT))
    time_parser("warm up \ufffe", _LENGTH)
    seconds = {p: [time_parser(p, n * _LENGTH) for n in (1, 10)] for p in (*FRAGMENTS, *mixtures)}
    slowest = max(seconds, key=lambda pattern: seconds[pattern][1])
    return {
        "patterns": len(seconds),
        "greatest_growth": max(b / a for a, b in seconds.values() if b > _MIN_SECONDS),
        "slowest": {"pattern": slowest, "seconds": seconds[slowest]},
    }
