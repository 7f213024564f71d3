"""Citations that survive cleaning, and body sentences that do not, in the ECB's speeches.

The texts lose their line breaks first. The expected body comes from the page layout that they had.
"""

import re
from typing import Any

import pandas as pd

from benchmarks.setup import DATA
from benchmarks.turns import is_held_out
from cbtext_spark.ingest.parse.cleaning import clean_text

_CITATION = re.compile(r"\((?:19|20)\d\d[a-z]?\)")
_FOOTER = r"BIS\s+(?:Review\s+\d+/\d{4}|central\s+bankers['’]\s+speeches)"
_PAGE_NOTES = re.compile(rf"(?s)\n {{20,}}\n.*?(?={_FOOTER}|\Z)")
_BACK_MATTER = re.compile(r"(?m)^\s*(?:References|Bibliography)\s*$|Thank you[^.]{0,40}\.\s*\n")
_FIRST_YEAR_OF_ENDNOTES = "2016"


def split_body(text: str, date: str) -> tuple[str, str] | None:
    """Return the body and the notes, or None if the layout does not show where the body ends."""
    markers = list(_BACK_MATTER.finditer(text, len(text) // 3))
    if not markers and date >= _FIRST_YEAR_OF_ENDNOTES:
        return None
    end = markers[-1].end() if markers else len(text)
    notes = " ".join([*_PAGE_NOTES.findall(text[:end]), text[end:]])
    return _PAGE_NOTES.sub("\0", text[:end]), notes


def _to_letters(text: str) -> str:
    return re.sub(r"[^a-z]+", "", text)


def compare_speech(text: str, date: str) -> dict[str, int]:
    cleaned = clean_text(text.replace("\n", " "))
    letters = _to_letters(cleaned)
    if not (parts := split_body(text, date)):
        return {}
    body, notes = parts
    # Only sentences that no page break, address or foreign letter interrupts can be compared.
    sentences = [s for s in re.split(r"(?<=[a-z]{2}[.?!])\d*\s+", body) if len(s.split()) >= 8]
    sentences = [s for s in sentences if not re.search(rf"\0|{_FOOTER}|http|www|cid:|[ﬀ-ﬆ]", s)]
    citation_count = len(_CITATION.findall(notes))
    surviving_count = len(_CITATION.findall(cleaned)) - len(_CITATION.findall(body))
    return {
        "body_sentences": len(sentences),
        "lost_sentences": sum(_to_letters(sentence) not in letters for sentence in sentences),
        "citations": citation_count,
        "surviving_citations": max(surviving_count, 0),
    }


def run_benchmark() -> dict[str, Any]:
    speeches = pd.read_parquet(DATA / "speeches/ecb.parquet")
    speeches = speeches[speeches["date"].map(is_held_out)]
    rows = pd.DataFrame(
        map(compare_speech, speeches["text"], speeches["date"].astype(str), strict=True)
    )
    return {"speeches": len(rows.dropna()), **rows.sum().astype(int).to_dict()}
