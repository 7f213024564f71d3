"""Recognition of duplicates and of new versions, from metadata and near-duplicate pairs.

The frames here have one row for each record or stored document, and no text.
"""

from collections import defaultdict

import numpy as np
import pandas as pd

from cbtext_spark.ingest.minhash import MAX_DAYS_APART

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


def is_stub_of(length: pd.Series, full_length: pd.Series) -> pd.Series:
    return length < _MAX_STUB_RATIO * full_length


def is_incomplete_copy(length: pd.Series, other_length: pd.Series) -> pd.Series:
    return length < _MIN_COMPLETE_RATIO * other_length


def list_version_candidates(
    old: pd.DataFrame, new: pd.DataFrame, pairs: pd.DataFrame
) -> pd.DataFrame:
    """Return each pair of an `old` and a `new` document that can be two versions of one.

    Columns have the suffixes `_old` and `_new`. `evidence` names what links the two, and the rows
    are ordered from the strongest evidence to the weakest.
    """
    old, new = old.add_suffix("_old"), new.add_suffix("_new")

    def merge_on(*columns: str) -> pd.DataFrame:
        left, right = ([f"{name}_{side}" for name in columns] for side in ("old", "new"))
        return old.merge(new, left_on=left, right_on=right)

    def is_equal(rows: pd.DataFrame, column: str) -> pd.Series:
        return rows[f"{column}_old"].notna() & (rows[f"{column}_old"] == rows[f"{column}_new"])

    def is_compatible(rows: pd.DataFrame, column: str) -> pd.Series:
        return is_equal(rows, column) | rows[f"{column}_old"].isna() | rows[f"{column}_new"].isna()

    links = pd.DataFrame(
        np.vstack([pairs[["first", "second"]], pairs[["second", "first"]]]),
        columns=["doc_id_old", "doc_id_new"],
    )
    same_text, same_day = merge_on("source", "text_hash"), merge_on("bank", "date")
    # A DataFrame's options are not stored, so its default bank is no evidence of a correction.
    same_text = same_text[is_equal(same_text, "bank") | ~same_text["has_untracked_bank_new"]]
    has_no_conflict = is_compatible(same_day, "title") & is_compatible(same_day, "speaker")
    is_same_event = has_no_conflict & is_equal(same_day, "kind")
    is_stub = is_stub_of(same_day["length_old"], same_day["length_new"]) & (
        is_equal(same_day, "speaker") | (same_day["length_old"] < _MAX_ANONYMOUS_STUB_LENGTH)
    )
    is_same_row = is_equal(same_day, "source") & is_equal(same_day, "row")
    candidates = {
        "duplicate": old.merge(links, on="doc_id_old").merge(new, on="doc_id_new"),
        "text": same_text[is_equal(same_text, "date") | (same_text["kind_old"] == "speech")],
        "id": same_day[is_equal(same_day, "source_id") & has_no_conflict],
        "row": same_day[is_same_row & is_same_event],
        "title": same_day[is_same_event & is_equal(same_day, "title")],
        "stub": same_day[is_same_event & is_stub],
        # Enough when an input is read again as a whole, but not across monthly files: a bank can
        # repeat a statement verbatim, and publish two documents in one day.
        "weak": pd.concat(
            [
                same_text,
                same_day[is_same_event & is_equal(same_day, "source")],
            ]
        ),
    }
    rows = pd.concat(rows.assign(evidence=name) for name, rows in candidates.items())
    return rows.reset_index(drop=True)


def match_one_to_one(candidates: pd.DataFrame) -> dict[str, str]:
    """Return the new doc_id for each old one, taking `candidates` greedily in their order.

    Only near-duplicates can share a successor.
    """
    successors: dict[str, str] = {}
    taken: set[str] = set()
    for old, new, evidence in candidates[["doc_id_old", "doc_id_new", "evidence"]].to_numpy():
        if old not in successors and (new not in taken or evidence == "duplicate"):
            successors[old] = new
            taken.add(new)
    return successors
