"""Recognition of duplicates and of new versions, from metadata and near-duplicate pairs.

The frames here have one row for each record or stored document, and no text.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import IntEnum, auto
from operator import itemgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from cbtext_spark.ingest.parse.minhash import MAX_DAYS_APART

_MIN_COMPLETE_RATIO = 0.9  # of the longest duplicate's length
_MAX_STUB_RATIO = 0.5  # of the full text's length
_MAX_ANONYMOUS_STUB_LENGTH = 1000


def select_representatives(candidates: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """Return `candidates` with `is_kept`, and the `kept_doc_id` of a kept row that each matches.

    A row with `is_stored` is preferred. Otherwise, among those nearly as long as their longest copy:
    the earliest, then one with a speaker, then the shortest, then by doc_id, source and row.
    """
    documents = candidates.drop_duplicates("doc_id").set_index("doc_id")
    neighbours = _list_neighbours(documents["date"], pairs)
    lengths = documents["length"].to_dict()
    longest = {
        doc_id: max(lengths[other] for other in others) for doc_id, others in neighbours.items()
    }
    ranked = candidates.assign(
        is_new=~candidates["is_stored"].astype(bool),
        is_cut=candidates["length"]
        < _MIN_COMPLETE_RATIO * candidates["doc_id"].map(longest).astype(float),
        is_anonymous=candidates["speaker"].isna(),
    ).sort_values(["is_new", "is_cut", "date", "is_anonymous", "length", "doc_id", "source", "row"])
    kept_ids: dict[str, str] = {}
    for doc_id, is_new in zip(ranked["doc_id"], ranked["is_new"], strict=True):
        if kept_ids.setdefault(doc_id, doc_id) == doc_id or not is_new:
            for other in neighbours.get(doc_id, ()):
                kept_ids.setdefault(other, doc_id)
    kept_doc_ids = ranked["doc_id"].map(kept_ids).astype(ranked["doc_id"].dtype)
    is_kept = (kept_doc_ids == ranked["doc_id"]) & ~ranked.duplicated("doc_id")
    return candidates.assign(kept_doc_id=kept_doc_ids, is_kept=is_kept)


def _list_neighbours(dates: pd.Series, pairs: pd.DataFrame) -> dict[str, list[str]]:
    """Return the copies of each document in `dates`, which is indexed by doc_id.

    A chain of matches over more than `MAX_DAYS_APART` days is a series of releases from one
    template, in which only those of one day are copies.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    edges = np.array([dates.index.get_indexer(pairs[side]) for side in ("first", "second")])
    edges = edges[:, (edges >= 0).all(axis=0)]
    graph = coo_array((np.ones(edges.shape[1]), edges), (len(dates) + 1,) * 2)
    days = np.array(dates.tolist(), "datetime64[D]").astype(np.int64)
    groups = pd.Series(days).groupby(connected_components(graph, directed=False)[1][:-1])
    is_series = (groups.transform("max") - groups.transform("min")).to_numpy() > MAX_DAYS_APART
    edges = edges[:, ~is_series[edges[0]] | (days[edges[0]] == days[edges[1]])]
    neighbours = defaultdict(list)
    for first, second in dates.index.to_numpy()[np.hstack([edges, edges[::-1]])].T:
        neighbours[first].append(second)
    return dict(neighbours)


class Document(NamedTuple):
    """What the rules know of a record or a stored document. A missing value is None."""

    doc_id: str
    source: str
    row: int
    source_id: str | None
    bank: str
    date: dt.date
    speaker: str | None
    title: str | None
    kind: str
    length: int
    text_hash: str
    has_untracked_bank: bool | None  # a DataFrame's default bank, which is not stored


class Evidence(IntEnum):
    """What links two versions of a document, the strongest first."""

    DUPLICATE = auto()
    TEXT = auto()
    ID = auto()
    ROW = auto()
    TITLE = auto()
    STUB = auto()
    # Enough when an input is read again as a whole, but not across monthly files: a bank can
    # repeat a statement verbatim, and publish two documents in one day.
    WEAK = auto()


class Pair(NamedTuple):
    """A stored document, and a record that may be its new version."""

    old: Document
    new: Document
    is_duplicate: bool

    def find_evidence(self) -> Evidence | None:
        old, new, _ = self
        is_same_event = self.is_same_day() and self.has_no_conflict() and old.kind == new.kind
        rules = {
            Evidence.DUPLICATE: self.is_duplicate,
            Evidence.TEXT: self.is_same_text() and (old.date == new.date or old.kind == "speech"),
            Evidence.ID: self.is_same_day()
            and self.has_no_conflict()
            and self.has_equal("source_id"),
            Evidence.ROW: is_same_event and self.has_equal("source") and self.has_equal("row"),
            Evidence.TITLE: is_same_event and self.has_equal("title"),
            Evidence.STUB: is_same_event and self.completes_stub(),
            Evidence.WEAK: self.is_same_text() or (is_same_event and self.has_equal("source")),
        }
        return next((evidence for evidence, holds in rules.items() if holds), None)

    def has_equal(self, field: str) -> bool:
        value = getattr(self.old, field)
        return value is not None and value == getattr(self.new, field)

    def is_same_day(self) -> bool:
        return self.has_equal("bank") and self.has_equal("date")

    def is_same_text(self) -> bool:
        has_known_bank = self.has_equal("bank") or not self.new.has_untracked_bank
        return self.has_equal("source") and self.has_equal("text_hash") and has_known_bank

    def has_no_conflict(self) -> bool:
        """Return whether the two name no different titles, and no different speakers."""
        values = ({self.old.title, self.new.title}, {self.old.speaker, self.new.speaker})
        return all(len(pair - {None}) < 2 for pair in values)

    def completes_stub(self) -> bool:
        is_anonymous_stub = self.old.length < _MAX_ANONYMOUS_STUB_LENGTH
        return _is_stub_of(self.old, self.new) and (self.has_equal("speaker") or is_anonymous_stub)

    def is_new_a_stub(self) -> bool:
        return _is_stub_of(self.new, self.old)

    def is_new_longer(self) -> bool:
        is_old_cut = self.is_duplicate and self.old.length < _MIN_COMPLETE_RATIO * self.new.length
        return is_old_cut or _is_stub_of(self.old, self.new)


def _is_stub_of(document: Document, full_document: Document) -> bool:
    return document.length < _MAX_STUB_RATIO * full_document.length


def _list_documents(rows: pd.DataFrame) -> list[Document]:
    values = rows.reindex(columns=Document._fields).astype(object)
    return list(map(Document._make, values.where(values.notna(), None).to_numpy()))


def _list_pairs(old: pd.DataFrame, new: pd.DataFrame, duplicates: pd.DataFrame) -> Iterator[Pair]:
    """Yield the pairs that are near-duplicates, have one text, or have one bank and day."""
    copies = defaultdict(set)
    for first, second in duplicates[["first", "second"]].to_numpy():
        copies[first].add(second)
        copies[second].add(first)
    index = defaultdict(list)
    for record in _list_documents(new):
        for key in (record.doc_id, (record.source, record.text_hash), (record.bank, record.date)):
            index[key].append(record)
    for document in _list_documents(old):
        copy_ids = copies[document.doc_id]
        keys = [
            *sorted(copy_ids),
            (document.source, document.text_hash),
            (document.bank, document.date),
        ]
        for record in dict.fromkeys(record for key in keys for record in index.get(key, ())):
            yield Pair(document, record, record.doc_id in copy_ids)


def match_versions(
    old: pd.DataFrame,
    new: pd.DataFrame,
    duplicates: pd.DataFrame,
    is_allowed: Callable[[Pair], bool],
    weakest: Evidence = Evidence.WEAK,
) -> dict[str, str]:
    """Return the doc_id of the `new` version of each `old` document that has one.

    Pairs with stronger evidence match first. Only near-duplicates can share a new version.
    """
    candidates = []
    for pair in _list_pairs(old, new, duplicates) if len(old) else ():
        evidence = pair.find_evidence()
        if evidence and evidence <= weakest and not pair.is_new_a_stub() and is_allowed(pair):
            candidates.append((evidence, pair))
    successors: dict[str, str] = {}
    matched_ids = set()
    for _, pair in sorted(candidates, key=itemgetter(0)):
        is_available = pair.is_duplicate or pair.new.doc_id not in matched_ids
        if pair.old.doc_id not in successors and is_available:
            successors[pair.old.doc_id] = pair.new.doc_id
            matched_ids.add(pair.new.doc_id)
    return successors
