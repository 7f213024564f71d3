"""Reads and writes of the stored corpus: its snapshot, its metadata and deletions from it."""

from collections.abc import Collection, Iterator
from hashlib import sha256

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from cbtext_spark.errors import UserError
from cbtext_spark.ingest.read.user_columns import hash_user_columns
from cbtext_spark.ingest.tables import DOCUMENTS, REJECTIONS, REMOVED_DOCUMENTS
from cbtext_spark.runner.context import RunContext
from cbtext_spark.text.membership import mark_members
from cbtext_spark.warehouse.warehouse import Warehouse

LARGE_COLUMNS = ("text", "clean_text", "turns")
METADATA_COLUMNS = [name for name in DOCUMENTS.names if name not in LARGE_COLUMNS]
_CONTENT_COLUMNS = ("bank", "date", "speaker", "title", "kind", "clean_text")


def scan_documents(warehouse: Warehouse, doc_ids: Collection[str] | None = None) -> pd.DataFrame:
    """Return the corpus snapshot: each document's filter columns, length and content hashes."""
    columns = ["doc_id", *_CONTENT_COLUMNS, "text", "turns"]
    parts = warehouse.scan_table(DOCUMENTS, columns, doc_ids).map(_describe_documents).collect()
    empty = _describe_documents(pa.RecordBatch.from_pylist([], DOCUMENTS.select_schema(columns)))
    rows = pa.Table.from_batches([empty, *parts]).to_pandas()
    invalid = rows[rows["doc_id"].duplicated() | rows.isna().any(axis=1)]
    if len(invalid):
        raise UserError(
            f"The `documents` table was changed by another tool: the doc_id {invalid['doc_id'].iloc[0]} "
            "is repeated, or lacks its bank, date, kind or text. Correct or delete that row."
        )
    return rows


def _describe_documents(batch: pa.RecordBatch) -> pa.RecordBatch:
    def hash_values(values: pa.Array) -> pa.Array:
        contents = values.cast(pa.string()).cast(pa.binary()).to_pylist()
        digests = (None if c is None else sha256(c).hexdigest()[:16] for c in contents)
        return pa.array(digests, pa.string())

    text_hashes = hash_values(batch["text"])
    hashes = [text_hashes, *(hash_values(batch[name]) for name in _CONTENT_COLUMNS)]
    content = pc.binary_join_element_wise(*hashes, ",", null_handling="replace")
    content = pc.binary_join_element_wise(content, batch["turns"], ",", null_handling="skip")
    columns = {
        "length": pc.utf8_length(batch["clean_text"]),
        "text_hash": text_hashes,
        "fingerprint": hash_values(content),
    }
    return pa.record_batch({n: batch[n] for n in ("doc_id", "bank", "date", "kind")} | columns)


def update_snapshot(context: RunContext, written_ids: Collection[str]) -> pd.DataFrame:
    """Return the snapshot after this command wrote `written_ids`; no other text is read."""
    previous = context.read_corpus()
    stored_ids = context.warehouse.read_pandas(DOCUMENTS, ["doc_id"])["doc_id"]
    kept = previous[
        mark_members(previous["doc_id"], stored_ids)
        & ~mark_members(previous["doc_id"], written_ids)
    ]
    if kept.empty:
        return scan_documents(context.warehouse)
    return (
        pd.concat([kept, scan_documents(context.warehouse, written_ids)]) if written_ids else kept
    )


def describe_stored_documents(context: RunContext) -> pd.DataFrame:
    """Return the metadata, `length` and `text_hash` of each stored document."""
    parts = context.warehouse.map_batches(DOCUMENTS, METADATA_COLUMNS, None, hash_user_columns)
    schema = DOCUMENTS.select_schema(METADATA_COLUMNS)
    rows = pa.Table.from_batches((part.cast(schema) for part in parts), schema).to_pandas()
    rows = rows.sort_values("doc_id", ignore_index=True)
    hashes = context.read_corpus().reindex(columns=["doc_id", "length", "text_hash"])
    rows["source_bank"] = rows["source_bank"].fillna(rows["bank"])
    return rows.merge(hashes.astype({"text_hash": "str"}), "left", "doc_id")


def refresh_turns(context: RunContext) -> None:
    """Make `documents.turns` agree with the stored texts, the settings and this release's rules."""
    from cbtext_spark.ingest.parse.transcripts import find_turns

    warehouse = context.warehouse
    splits_turns = context.settings.transcripts.split_turns

    def list_changes(batch: pa.RecordBatch) -> Iterator[tuple[str, str | None]]:
        for document in batch.to_pylist():
            turns = find_turns(document) if splits_turns else None
            if turns != document["turns"]:
                yield document["doc_id"], turns

    columns = ["doc_id", "kind", "speaker", "title", "clean_text", "turns"]
    changes = dict(warehouse.scan_table(DOCUMENTS, columns).flatMap(list_changes).collect())

    def apply_changes(batch: pa.RecordBatch) -> pa.RecordBatch:
        pairs = zip(batch["doc_id"].to_pylist(), batch["turns"].to_pylist(), strict=True)
        turns = pa.array([changes.get(doc_id, stored) for doc_id, stored in pairs], pa.string())
        return batch.drop_columns("turns").append_column("turns", turns)

    if changes:
        rows = warehouse.scan_table(DOCUMENTS, DOCUMENTS.arrow_schema.names)
        warehouse.overwrite_table(DOCUMENTS, rows.map(apply_changes), None)


def delete_documents(context: RunContext, doc_ids: Collection[str]) -> None:
    stored_ids = context.warehouse.read_pandas(DOCUMENTS, ["doc_id"])["doc_id"]
    context.warehouse.retain_rows(DOCUMENTS, set(stored_ids) - set(doc_ids))


def block_documents(
    context: RunContext, documents: pd.DataFrame, cause: str, include_duplicates: bool
) -> None:
    """List `documents`, and optionally their rejected duplicates, in `removed_documents`."""
    if include_duplicates:
        rejections = context.warehouse.read_pandas(REJECTIONS).dropna(subset="text_hash")
        originals = documents[["doc_id", "source_bank"]]
        duplicates = rejections.merge(originals, left_on="kept_doc_id", right_on="doc_id")
        documents = pd.concat([documents, duplicates])
    rows = documents.assign(cause=cause)[REMOVED_DOCUMENTS.names]
    context.append_rows(REMOVED_DOCUMENTS, rows.drop_duplicates())
