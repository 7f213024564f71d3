"""A transcript's speaker turns, as `documents.turns` stores them."""

import json
import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cbtext_spark.text.chunks import FORCED_END

PREPARED = "prepared"
QUESTION = "question"
ANSWER = "answer"
SECTIONS = (PREPARED, QUESTION, ANSWER)
OWN_SECTIONS = (PREPARED, ANSWER)  # the bank's own words
TEXT_COLUMNS = ("clean_text", "turns")  # those of `documents` that `select_sections` reads
_SENTENCE_END = re.compile(r"(?:[a-z]{5}\.|[!?])[\"”’)]*$")


class Turn(NamedTuple):
    """A span of `clean_text`. The text between two turns is a speaker's label."""

    start: int
    end: int
    speaker: str | None
    section: str


def serialize_turns(turns: Sequence[Turn]) -> str | None:
    """Return `turns` as a JSON array of objects, or None if there are none."""
    return json.dumps([turn._asdict() for turn in turns], ensure_ascii=False) if turns else None


def parse_turns(content: str | None) -> list[Turn]:
    return [Turn(**fields) for fields in json.loads(content or "[]")]


def select_sections(
    documents: pa.RecordBatch, sections: Collection[str] = OWN_SECTIONS
) -> pa.StringArray:
    """Return the `clean_text` of `documents`, with spaces in place of all but their `sections`.

    Offsets stay as they are, and a turn ends a sentence. A text without `turns` is all prepared.
    """
    texts = documents["clean_text"]
    if PREPARED in sections and not has_turns(documents):
        return texts
    masked = []
    for text, content in zip(texts.to_pylist(), documents["turns"].to_pylist(), strict=True):
        turns = parse_turns(content) or [Turn(0, len(text), None, PREPARED)]
        masked.append(_mask_text(text, turns, sections))
    return pa.array(masked, pa.string())


def has_turns(documents: pa.RecordBatch) -> bool:
    return "turns" in documents.schema.names and documents["turns"].null_count < len(documents)


def attribute_sentences(
    documents: pa.RecordBatch, indices: NDArray[np.int64], starts: NDArray[np.int64]
) -> dict[str, pa.StringArray]:
    """Return the `speaker` and `section` of the sentences at `starts` in the documents `indices`."""
    has_speakers = "speaker" in documents.schema.names
    speakers = documents["speaker"] if has_speakers else pa.nulls(len(documents), pa.string())
    turns = [Turn(0, 0, speaker, PREPARED) for speaker in speakers.to_pylist()]
    turn_indices = indices.copy()
    for index, content in enumerate(documents["turns"].to_pylist() if has_turns(documents) else []):
        if document_turns := parse_turns(content):
            rows = slice(*np.searchsorted(indices, [index, index + 1]))
            ends = [turn.end for turn in document_turns]
            turn_indices[rows] = len(turns) + np.searchsorted(ends, starts[rows])
            turns += document_turns
    return {
        "speaker": pa.array([turn.speaker for turn in turns], pa.string()).take(turn_indices),
        "section": pa.array([turn.section for turn in turns], pa.string()).take(turn_indices),
    }


def _mask_text(text: str, turns: Sequence[Turn], sections: Collection[str]) -> str:
    masked = ""
    for turn in turns:
        if turn.section in sections:
            words = text[turn.start : turn.end]
            terminator = "" if _SENTENCE_END.search(words[-20:]) else FORCED_END
            masked = masked.ljust(turn.start) + words + terminator
    return masked.ljust(len(text))[: len(text)]
