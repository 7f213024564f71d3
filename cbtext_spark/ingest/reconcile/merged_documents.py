"""Documents that are duplicates only while an alias merges their bank with another.

They are kept whole in `merged_documents`, so that they return when the alias is withdrawn.
"""

from collections.abc import Collection

import pandas as pd
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from cbtext_spark.hashing import compute_digest
from cbtext_spark.ingest.reconcile import corpus
from cbtext_spark.ingest.reconcile.duplicates import find_duplicate_pairs, sketch_documents
from cbtext_spark.ingest.reconcile.versions import select_representatives
from cbtext_spark.ingest.tables import DOCUMENTS, MERGED_DOCUMENTS, REJECTIONS
from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.text.banks import BankRegistry
from cbtext_spark.text.membership import mark_members


def merge_stored_duplicates(context: RunContext, banks: Collection[str]) -> int:
    """Move the duplicates among the documents of `banks` out of the corpus; return their count."""
    warehouse = context.warehouse
    stored = corpus.describe_stored_documents(context)
    stored = stored[stored["bank"].isin(banks)].assign(is_stored=True)
    sketches = sketch_documents(DocumentBatch(warehouse, stored["doc_id"].tolist()))
    ranked = select_representatives(stored, find_duplicate_pairs(sketches))
    duplicates = ranked[~ranked["is_kept"]]
    if duplicates.empty:
        return 0
    store_merged_rows(context, warehouse.read_frame(DOCUMENTS, duplicates["doc_id"]), duplicates)
    corpus.delete_documents(context, duplicates["doc_id"])
    reasons = "it is a duplicate of " + duplicates["kept_doc_id"]
    context.append_rows(REJECTIONS, duplicates.assign(cause="duplicate", reason=reasons))
    return len(duplicates)


def select_merged_records(context: RunContext, rejected: pd.DataFrame) -> pd.DataFrame:
    """Return the `rejected` duplicates that are of another bank than their kept document, were
    there no aliases. Each gets a `doc_id` of its own, and those already stored are left out."""
    read_pandas = context.warehouse.read_pandas
    duplicates = rejected[rejected["cause"] == "duplicate"]
    if duplicates.empty or not context.settings.input.bank_aliases:
        return duplicates[:0]
    canonicalize = BankRegistry().canonicalize_name
    documents = read_pandas(DOCUMENTS, ["doc_id", "bank", "source_bank"]).set_index("doc_id")
    kept_banks = duplicates["kept_doc_id"].map(documents["source_bank"].fillna(documents["bank"]))
    banks = duplicates["source_bank"].map(canonicalize)
    merged = duplicates.assign(unmerged_bank=banks)[banks != kept_banks.map(canonicalize)]
    stored = read_pandas(MERGED_DOCUMENTS, ["kept_doc_id", "source_bank"])
    stored_keys = set(
        zip(stored["kept_doc_id"], stored["source_bank"].map(canonicalize), strict=True)
    )
    merged = merged.drop_duplicates(["kept_doc_id", "unmerged_bank"])
    keys = list(zip(merged["kept_doc_id"], merged["unmerged_bank"], strict=True))
    merged = merged.assign(doc_id=[compute_digest(key) for key in keys])
    return merged.loc[[key not in stored_keys for key in keys]]


def store_merged_rows(context: RunContext, rows: DataFrame, duplicates: pd.DataFrame) -> None:
    """Append `rows` of `documents`, each with its `kept_doc_id` from `duplicates`."""
    kept_ids = context.warehouse.spark.createDataFrame(
        duplicates[["doc_id", "kept_doc_id"]].to_numpy().tolist(),
        "doc_id string, kept_doc_id string",
    )
    context.append_rows(MERGED_DOCUMENTS, rows.join(F.broadcast(kept_ids), "doc_id", "inner"))


def restore_unmerged_documents(context: RunContext, registry: BankRegistry) -> set[str]:
    """Return documents to the corpus if their bank differs from their kept document's again.

    The result is the banks that gained documents.
    """
    warehouse = context.warehouse
    columns = ["doc_id", "kept_doc_id", "source_bank", "source", "row"]
    merged = warehouse.read_pandas(MERGED_DOCUMENTS, columns)
    if merged.empty:
        return set()
    banks = warehouse.read_pandas(DOCUMENTS, ["doc_id", "bank"]).set_index("doc_id")["bank"]
    merged = merged[merged["kept_doc_id"].isin(banks.index) & ~merged["doc_id"].isin(banks.index)]
    merged["bank"] = merged["source_bank"].map(registry.canonicalize_name)
    is_restored = merged["bank"] != merged["kept_doc_id"].map(banks)
    restored = merged[is_restored]
    if restored.empty:
        return set()
    for bank, rows in restored.groupby("bank"):
        documents = warehouse.read_frame(MERGED_DOCUMENTS, rows["doc_id"])
        context.append_rows(DOCUMENTS, documents.withColumn("bank", F.lit(bank)))
    warehouse.retain_rows(MERGED_DOCUMENTS, merged["doc_id"][~is_restored])
    key = ["source", "row", "kept_doc_id"]
    rejections = warehouse.read_pandas(REJECTIONS)
    is_obsolete = rejections.set_index(key).index.isin(restored.set_index(key).index)
    warehouse.overwrite_table(REJECTIONS, rejections[~is_obsolete], None)
    return set(restored["bank"])


def drop_orphaned_rows(context: RunContext) -> None:
    """Delete the merged documents whose kept document has left the corpus."""
    merged = context.warehouse.read_pandas(MERGED_DOCUMENTS, ["doc_id", "kept_doc_id"])
    is_current = mark_members(merged["kept_doc_id"], context.read_corpus()["doc_id"])
    if not is_current.all():
        context.warehouse.retain_rows(MERGED_DOCUMENTS, merged["doc_id"][is_current])
