"""The `diff` command: a statement's redline against the previous one."""

import datetime as dt
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import pairwise
from typing import Any

import pandas as pd

from cbtext_spark.errors import UserError
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.query.documents import (
    DocumentQuery,
    list_queried_columns,
    read_documents,
    select_documents,
)
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import require_fresh
from cbtext_spark.sentences.stage import SENTENCES_STAGE
from cbtext_spark.sentences.tables import DOCUMENT_THEMES
from cbtext_spark.sentences.themes import WHOLE_DOCUMENT

# Two releases are alike if this share of their word pairs is in both (Dice's coefficient).
_MIN_SIMILARITY = 0.16
_MAX_CANDIDATES = 24
_MAX_WORDS = 30_000
_MAX_CHANCE_WORDS = 2
_MAX_PARAGRAPH_WORDS = 120
_MAX_STATEMENT_AGE = dt.timedelta(days=180)  # at the last minutes, which follow their statement


def compare_statements(context: RunContext, query: DocumentQuery, date: str | None) -> pd.DataFrame:
    """Return the runs of kept, removed and added words in the last statement up to `date`."""
    documents = read_documents(
        context, list_queried_columns(context, query), query.may_use_speakers
    )
    documents = select_documents(context, replace(query, until=date or query.until), documents)
    if not query.kinds:
        decisions = select_decision_documents(documents)
        if decisions.empty:
            raise UserError(f"{describe_missing_decisions(documents)} Name a kind with --kind.")
        documents = decisions
    if documents["bank"].nunique() > 1:
        raise UserError("diff compares the statements of one bank. Name it with --bank.")
    current, previous = select_statement_pair(
        read_candidates(context, documents), is_date_fixed=date is not None
    )
    require_fresh(context, SENTENCES_STAGE)
    doc_ids = [current["doc_id"], previous["doc_id"]]
    values = context.warehouse.read_pandas(DOCUMENT_THEMES, None, doc_ids)
    values = values[values["theme"] == WHOLE_DOCUMENT].set_index("doc_id").loc[doc_ids]
    stance, previous_stance = values["stance"]
    decision, previous_decision = values["decision"].astype("Int64")
    changes = pd.DataFrame(
        list_changes(previous["clean_text"], current["clean_text"]), columns=["change", "text"]
    )
    header = {"bank": current["bank"], "date": current["date"], "previous_date": previous["date"]}
    measures = {
        "stance": stance,
        "previous_stance": previous_stance,
        "stance_change": stance - previous_stance,
        "decision": decision,
        "previous_decision": previous_decision,
    }
    return changes.assign(**header, **measures)[[*header, "change", "text", *measures]]


def select_decision_documents(documents: pd.DataFrame) -> pd.DataFrame:
    """Return each bank's statements, or its minutes if it publishes its decisions in those."""
    parts = [documents[:0]]
    for _, rows in documents[documents["kind"].isin(["statement", "minutes"])].groupby("bank"):
        statements = rows[rows["kind"] == "statement"]
        minutes = rows[rows["kind"] == "minutes"]
        is_current = len(statements) > 1 and (
            rows["date"].max() - statements["date"].max() < _MAX_STATEMENT_AGE
        )
        parts.append(statements if is_current or minutes.empty else minutes)
    return pd.concat(parts)


def describe_missing_decisions(documents: pd.DataFrame) -> str:
    kinds = ", ".join(sorted(set(documents["kind"]))).replace("_", " ")
    return f"There are no statements or minutes, only these kinds of document: {kinds}."


def list_changes(
    previous_text: str, text: str, keeps_paragraphs: bool = False
) -> Iterator[tuple[str, str]]:
    """Yield (`unchanged`, `removed` or `added`, words), in reading order.

    If it `keeps_paragraphs`, a line feed follows the last word of each paragraph of `text`.
    """
    old = previous_text.split()
    new = text.split()
    if max(len(old), len(new)) > _MAX_WORDS:
        raise UserError(f"diff compares documents of at most {_MAX_WORDS:,} words.")
    shown = _mark_paragraph_ends(text) if keeps_paragraphs else new
    old_start = new_start = 0
    for block in _list_common_runs(old, new):
        runs = {
            "removed": old[old_start : block.a],
            "added": shown[new_start : block.b],
            "unchanged": shown[block.b : block.b + block.size],
        }
        yield from ((change, " ".join(words)) for change, words in runs.items() if words)
        old_start = block.a + block.size
        new_start = block.b + block.size


def _mark_paragraph_ends(text: str) -> list[str]:
    """Return the words of `text`. A sentence ends a paragraph at a line's end, or a long one."""
    words = []
    length = 0
    for word, space in re.findall(r"(\S+)(\s*)", text):
        length += 1
        if ("\n" in space or length > _MAX_PARAGRAPH_WORDS) and re.search(
            r"[a-z\d%)]{2}[.?!]”?$", word
        ):
            word += "\n"
            length = 0
        words.append(word)
    return words


def _list_common_runs(old: list[str], new: list[str]) -> Iterator[Any]:
    """Yield the blocks of a longest common subsequence, and last an empty one at both ends.

    A word or two that match by chance, between two longer changes, are left out.
    """
    from rapidfuzz.distance import LCSseq

    blocks = LCSseq.editops(old, new).as_matching_blocks()
    gaps = [max(blocks[0].a, blocks[0].b)]
    gaps += [max(b.a - a.a, b.b - a.b) - a.size for a, b in pairwise(blocks)]
    for block, (gap_before, gap_after) in zip(blocks, pairwise([*gaps, 0]), strict=True):
        if block.size > _MAX_CHANCE_WORDS or min(gap_before, gap_after) <= block.size:
            yield block


def _collect_word_pairs(text: str) -> set[tuple[str, str]]:
    return set(pairwise(re.findall(r"[^\W\d_]+", text.lower())))


def read_candidates(context: RunContext, documents: pd.DataFrame) -> pd.DataFrame:
    """Return each bank's last `documents` with their `clean_text`, the latest first."""
    documents = documents.groupby("bank").tail(_MAX_CANDIDATES).iloc[::-1]
    texts = context.warehouse.read_pandas(DOCUMENTS, ["doc_id", "clean_text"], documents["doc_id"])
    return documents.merge(texts, "inner", "doc_id")


def select_statement_pair(
    documents: pd.DataFrame, is_date_fixed: bool
) -> tuple[pd.Series, pd.Series]:
    """Return the latest of `documents` that has a like predecessor, and the latest such one."""
    collect_pairs = cache(_collect_word_pairs)
    latest_date = documents["date"].iloc[0]
    candidates = documents[documents["date"] == latest_date] if is_date_fixed else documents
    candidates = candidates.assign(length=candidates["clean_text"].str.len())
    for _, current in candidates.sort_values(["date", "length"])[::-1].iterrows():
        pairs = collect_pairs(current["clean_text"])
        earlier = documents[documents["date"] < current["date"]]
        for date in sorted(set(earlier["date"]), reverse=True):
            rows = earlier[earlier["date"] == date]
            similarities = [
                2 * len(pairs & others) / max(len(pairs) + len(others), 1)
                for others in map(collect_pairs, rows["clean_text"])
            ]
            if max(similarities) >= _MIN_SIMILARITY:
                return current, rows.iloc[similarities.index(max(similarities))]
    raise UserError(f"No earlier document of its kind is like the one of {latest_date}.")
