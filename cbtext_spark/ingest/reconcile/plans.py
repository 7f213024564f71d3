"""Decides how parsed records change the stored documents. It sees metadata only, never text."""

from collections import Counter
from dataclasses import dataclass

import pandas as pd

from cbtext_spark.config.filters import DocumentFilter
from cbtext_spark.ingest.read.schema import DATAFRAME_SOURCE
from cbtext_spark.ingest.reconcile import versions
from cbtext_spark.ingest.reconcile.versions import Evidence, Pair
from cbtext_spark.text.membership import mark_members

LOST = "absent from the input"
_IDENTITY = ["bank", "date", "text_hash"]
_ROW_IDENTITY = ["source", "date", "text_hash"]
_METADATA = ["speaker", "title", "kind", "user_columns"]


@dataclass(frozen=True)
class CorpusChange:
    accepted: pd.DataFrame  # records to write; each replaces a stored row with its doc_id
    rejected: pd.DataFrame  # records with `cause`, `reason` and `kept_doc_id`
    dropped: dict[str, str]  # the cause for each stored doc_id that leaves the corpus

    def count_dropped(self) -> dict[str, int]:
        return dict(Counter(self.dropped.values()).most_common())


@dataclass(frozen=True)
class Reconciler:
    """`records` and `stored` are described documents; `pairs` are their near-duplicates."""

    records: pd.DataFrame
    stored: pd.DataFrame
    pairs: pd.DataFrame

    @classmethod
    def create(
        cls, records: pd.DataFrame, stored: pd.DataFrame, pairs: pd.DataFrame, removed: pd.DataFrame
    ) -> Reconciler:
        """Give records the doc_id of their stored document, and reject the `removed` ones."""
        records = records.reset_index(drop=True)
        # A document keeps its doc_id when an alias renames its bank.
        stored_ids = _look_up(records, stored, _IDENTITY, "doc_id")
        is_renamed = (
            stored_ids.notna() & _look_up(records, stored, ["doc_id", "bank"], "doc_id").isna()
        )
        pairs = pairs.replace(
            dict(zip(records["doc_id"][is_renamed], stored_ids[is_renamed], strict=True))
        )
        records["doc_id"] = records["doc_id"].mask(is_renamed, stored_ids)

        removed = removed.assign(removed_id=removed["doc_id"])
        removed_ids = _look_up(records, removed, _IDENTITY, "removed_id").fillna(
            _look_up(records, removed, ["doc_id"], "removed_id")
        )
        is_removed = removed_ids.notna() & ~mark_members(records["doc_id"], stored["doc_id"])
        causes = removed_ids.map(dict(zip(removed["doc_id"], removed["cause"], strict=True)))
        reasons = [
            f"it was {cause}; to read it again, first run: cbtext remove --undo {doc_id}"
            for cause, doc_id in zip(causes, removed_ids, strict=True)
        ]
        is_frame = records["source"].str.startswith(DATAFRAME_SOURCE)
        records = records.assign(
            cause=records["cause"].astype(object).mask(is_removed, causes),
            reason=records["reason"].astype(object).mask(is_removed, pd.Series(reasons)),
            has_untracked_bank=is_frame & records["has_default_bank"].eq(True),
            is_stored=False,
        )
        return cls(records, stored.assign(is_stored=True), pairs)

    def plan_replacement(self, command_filter: DocumentFilter) -> CorpusChange:
        """Make the corpus equal to the records, as `run` and `ingest` do.

        A stored document whose record is now rejected stays, unless `command_filter` excludes it.
        """
        stored = self.stored
        valid = self._select_valid_records()
        unread = stored[~mark_members(stored["doc_id"], valid["doc_id"])]
        is_in_input = mark_members(unread["doc_id"], self.records["doc_id"])
        retained = command_filter.select_rows(unread[is_in_input])
        accepted, duplicates = self._reject_duplicates(valid, retained)
        absent = unread[~is_in_input]
        stored_ids = set(stored["doc_id"])

        def is_correction(pair: Pair) -> bool:
            return pair.is_duplicate or pair.new.doc_id not in stored_ids

        corrected = versions.match_versions(absent, accepted, self.pairs, is_correction)
        causes = (
            dict.fromkeys(stored["doc_id"], "duplicate")
            | dict.fromkeys(unread["doc_id"], "not_selected")
            | dict.fromkeys(absent["doc_id"], LOST)
            | dict.fromkeys(corrected, "corrected")
        )
        kept = {*accepted["doc_id"], *retained["doc_id"]}
        dropped = {doc_id: cause for doc_id, cause in causes.items() if doc_id not in kept}
        rejected = self._select_rejected_records()
        rejected = rejected[~mark_members(rejected["doc_id"], retained["doc_id"])]
        return CorpusChange(accepted, pd.concat([rejected, duplicates]), dropped)

    def plan_addition(self) -> CorpusChange:
        """Add the records that are no duplicates of a stored document, as `update` does."""
        valid = self._select_valid_records()
        absent = self.stored[~mark_members(self.stored["doc_id"], self.records["doc_id"])]
        stored_ids = _find_corrected_documents(valid, absent)
        valid = valid.assign(doc_id=valid["doc_id"].mask(stored_ids.notna(), stored_ids))
        accepted, duplicates = self._reject_duplicates(valid, self.stored)
        return CorpusChange(accepted, pd.concat([self._select_rejected_records(), duplicates]), {})

    def plan_supersession(self, earlier_duplicates: pd.DataFrame) -> CorpusChange:
        """Add the records, and let each new version replace its stored document.

        A stub never replaces a full text. A document that is still in the input is replaced only
        by a longer version, or by a near-duplicate that is not among `earlier_duplicates`.
        """
        stored = self.stored
        valid = self._select_valid_records()
        is_new = ~mark_members(valid["doc_id"], stored["doc_id"])
        new, _ = self._reject_duplicates(valid[is_new], stored[:0])
        read_ids = set(valid["doc_id"])
        rejected_hashes = set(earlier_duplicates["text_hash"])

        def may_supersede(pair: Pair) -> bool:
            is_unseen_copy = pair.is_duplicate and pair.new.text_hash not in rejected_hashes
            return pair.old.doc_id not in read_ids or is_unseen_copy or pair.is_new_longer()

        superseded = versions.match_versions(stored, new, self.pairs, may_supersede, Evidence.STUB)
        remaining = stored[~stored["doc_id"].isin(superseded)]
        corrections = _select_metadata_corrections(valid, remaining)
        replacements = pd.concat([corrections, new[new["doc_id"].isin(superseded.values())]])
        others = valid.drop(replacements.index)
        accepted, duplicates = self._reject_duplicates(
            others.assign(doc_id=others["doc_id"].replace(superseded)),
            pd.concat([remaining, replacements.assign(is_stored=True)]),
        )
        return CorpusChange(
            pd.concat([replacements, accepted]),
            pd.concat([self._select_rejected_records(), duplicates]),
            dict.fromkeys(superseded, "superseded"),
        )

    def _select_valid_records(self) -> pd.DataFrame:
        return self.records[self.records["cause"].isna()]

    def _select_rejected_records(self) -> pd.DataFrame:
        return self.records[self.records["cause"].notna()].assign(kept_doc_id=None)

    def _reject_duplicates(
        self, records: pd.DataFrame, stored: pd.DataFrame
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Return the accepted `records` and the rejected duplicates; `stored` documents win."""
        candidates = pd.concat([records, stored], ignore_index=True)
        ranked = versions.select_representatives(candidates, self.pairs)[: len(records)]
        ranked = ranked.set_axis(records.index)
        duplicates = records.assign(cause="duplicate", kept_doc_id=ranked["kept_doc_id"])
        duplicates = duplicates[~ranked["is_kept"]]
        reasons = [f"it is a duplicate of {doc_id}" for doc_id in duplicates["kept_doc_id"]]
        return records[ranked["is_kept"]], duplicates.assign(reason=reasons)


def _find_corrected_documents(records: pd.DataFrame, stored: pd.DataFrame) -> pd.Series:
    """Return the doc_id that each of `records` has in `stored` under another bank or date.

    Adding such a record would count its text twice.
    """
    by_row = _look_up(records, stored, _ROW_IDENTITY, "doc_id")
    by_file = _look_up(records, stored, ["source", "text_hash"], "doc_id")
    with_column_dates = records.assign(date=records["column_date"])
    by_column_date = _look_up(with_column_dates, stored, _ROW_IDENTITY, "doc_id")
    return by_row.fillna(by_file.where(records["is_file"].eq(True), by_column_date))


def _select_metadata_corrections(records: pd.DataFrame, stored: pd.DataFrame) -> pd.DataFrame:
    """Return the `records` that have a stored doc_id, and so its text, but other metadata."""
    reread = records[mark_members(records["doc_id"], stored["doc_id"])]
    is_unchanged = _look_up(reread, stored, ["doc_id", *_METADATA], "source").notna()
    return reread[~reread["doc_id"].isin(reread["doc_id"][is_unchanged])].drop_duplicates("doc_id")


def _look_up(rows: pd.DataFrame, table: pd.DataFrame, key: list[str], column: str) -> pd.Series:
    """Return, for each of `rows`, `column` of the first row of `table` with the same `key`."""

    def list_keys(frame: pd.DataFrame) -> list[tuple[object, ...]]:
        values = frame[key].astype(object)
        return list(map(tuple, values.where(values.notna(), None).to_numpy()))

    values = dict(zip(list_keys(table)[::-1], table[column].tolist()[::-1], strict=True))
    return pd.Series(list(map(values.get, list_keys(rows))), rows.index, object)
