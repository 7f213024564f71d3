"""Bank aliases: the user's registry, and its application to stored documents."""

import pandas as pd
from pyspark.sql import functions as F

from cbtext_spark.config.filters import DocumentFilter
from cbtext_spark.config.settings import InputSettings, Settings
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.io.auxiliary_tables import read_auxiliary_table
from cbtext_spark.io.columns import normalize_kind
from cbtext_spark.text.banks import BankRegistry
from cbtext_spark.warehouse.warehouse import Warehouse


def load_bank_registry(settings: Settings) -> BankRegistry:
    if settings.input.bank_aliases is None:
        return BankRegistry()
    columns = {"bank": "bank name", "alias": "alias aliases"}
    rows = read_auxiliary_table(settings.input.bank_aliases, columns, list(columns)).dropna()
    return BankRegistry(zip(rows["bank"], rows["alias"], strict=True))


def build_document_filter(settings: InputSettings, banks: BankRegistry) -> DocumentFilter:
    """Return the filter that `settings` describes, with canonical banks and kinds."""
    return DocumentFilter(
        banks=tuple(sorted(map(banks.canonicalize_name, settings.banks))),
        kinds=tuple(sorted(map(normalize_kind, settings.kinds))),
        since=settings.since,
        until=settings.until,
    )


def read_bank_names(warehouse: Warehouse) -> pd.DataFrame:
    """Return the distinct pairs of `source_bank` and `bank` in `documents`."""
    rows = warehouse.read_pandas(DOCUMENTS, ["source_bank", "bank"])
    return rows.assign(source_bank=rows["source_bank"].fillna(rows["bank"])).drop_duplicates()


def rename_stored_banks(
    warehouse: Warehouse, banks: BankRegistry, previous_names: dict[str, str]
) -> set[str]:
    """Resolve the stored documents' banks again, and return the banks that gained documents.

    `previous_names` maps each `source_bank` to its last resolution. A `bank` that differs from it
    was set with another tool, and is resolved in place of `source_bank`.
    """
    renames = {}
    for source_name, bank in read_bank_names(warehouse).to_numpy():
        is_edited = previous_names.get(source_name, bank) != bank
        if (name := banks.canonicalize_name(bank if is_edited else source_name)) != bank:
            renames[f"{source_name}\n{bank}"] = name
    if renames:
        documents = warehouse.read_frame(DOCUMENTS)
        source_bank = F.coalesce("source_bank", "bank")
        names = F.create_map(*(F.lit(item) for pair in renames.items() for item in pair))
        new_bank = F.coalesce(names[F.concat_ws("\n", source_bank, "bank")], "bank")
        renamed = documents.withColumns({"source_bank": source_bank, "bank": new_bank})
        warehouse.overwrite_table(DOCUMENTS, renamed, None)
    return set(renames.values())
