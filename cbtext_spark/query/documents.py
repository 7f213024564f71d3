"""Documents' metadata, as the reading commands select and group it."""

import datetime as dt
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa

from cbtext_spark.config.filters import DocumentFilter
from cbtext_spark.config.loading import load_settings
from cbtext_spark.errors import UserError
from cbtext_spark.ingest.column_types import (
    USER_COLUMN_COMMENT,
    ColumnTypes,
    build_user_fields,
    expand_user_columns,
)
from cbtext_spark.ingest.reconcile.aliases import build_document_filter, load_bank_registry
from cbtext_spark.ingest.stage import INGEST_STAGE, get_user_column_types, resolve_bank_name
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.io.columns import normalize_name
from cbtext_spark.io.sql import filter_rows
from cbtext_spark.io.sql_conditions import list_mentioned_columns
from cbtext_spark.query.speakers import read_speakers, resolve_speaker
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.freshness import require_fresh
from cbtext_spark.text.banks import FEDERAL_RESERVE, get_bank_system
from cbtext_spark.warehouse.storage import DocIds

METADATA_COLUMNS = ["doc_id", "date", "bank", "speaker", "kind", "title"]
_NULLABLE_TYPES = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


@dataclass(frozen=True)
class DocumentQuery:
    """A command's unvalidated filters. `where` is a SQL condition on the metadata."""

    banks: Sequence[str] = ()
    speakers: Sequence[str] = ()
    kinds: Sequence[str] = ()
    since: str | dt.date | None = None
    until: str | dt.date | None = None
    where: str | None = None

    @property
    def may_use_speakers(self) -> bool:
        return bool(self.speakers or self.where)

    def describe_selection(self) -> str:
        """Return a sentence that names the documents, for a table's note. It omits the banks."""
        parts = [
            " and ".join(self.kinds) or "all kinds",
            self.speakers and f"by {' or '.join(self.speakers)}",
            self.since and f"from {self.since}",
            self.until and f"up to {self.until}",
            self.where and f"where {self.where}",
        ]
        return f"Documents: {', '.join(str(part) for part in parts if part)}."

    def resolve_filter(self, context: RunContext) -> DocumentFilter:
        """Return the filter on bank, kind and date; raise `UserError` if no document passes it."""
        require_fresh(context, INGEST_STAGE)
        keys = ("kinds", "since", "until")
        settings = load_settings(overrides={f"input.{k}": getattr(self, k) or None for k in keys})
        selection = build_document_filter(settings.input, load_bank_registry(context.settings))
        banks = tuple(sorted(resolve_bank_groups(context, self.banks)))
        selection = selection.model_copy(update={"banks": banks})
        documents = context.warehouse.read_pandas(DOCUMENTS, ["bank", "kind", "date"])
        if selection.select_rows(documents).empty:
            raise UserError("No document passes --bank, --kind, --since and --until together.")
        return selection


def read_documents(
    context: RunContext, user_names: Collection[str] = (), unifies_speakers: bool = True
) -> pd.DataFrame:
    """Return the metadata by date, with one name for each speaker if it `unifies_speakers`.

    Those of `user_names` that are user columns are included; others may hold long texts.
    """
    require_fresh(context, INGEST_STAGE)
    types = {n: t for n, t in get_user_column_types(context).items() if n in user_names}
    rows = stream_documents(context, METADATA_COLUMNS, types).read_all()
    rows = rows.to_pandas(types_mapper=_NULLABLE_TYPES.get)
    if unifies_speakers:
        rows["speaker"] = read_speakers(context).get_names(rows)
    return rows.sort_values(["date", "doc_id"], ignore_index=True)


def stream_documents(
    context: RunContext, columns: Sequence[str], types: ColumnTypes, doc_ids: DocIds = None
) -> pa.RecordBatchReader:
    """Return `columns` of `documents`, and the user columns in `types`."""
    schema = pa.schema([*DOCUMENTS.select_schema(columns), *build_user_fields(types)])
    stored_names = list(dict.fromkeys([*columns, "user_columns"])) if types else columns

    def convert_batch(batch: pa.RecordBatch) -> pa.RecordBatch:
        return expand_user_columns(batch, types).select(schema.names).cast(schema)

    batches = context.warehouse.map_batches(DOCUMENTS, stored_names, doc_ids, convert_batch)
    return pa.RecordBatchReader.from_batches(schema, batches)


def describe_document_columns(context: RunContext) -> dict[str, str]:
    """Return the description of each column by which documents are selected or grouped."""
    summary = context.find_summary(INGEST_STAGE)
    comments = dict.fromkeys(summary and summary.user_columns or (), USER_COLUMN_COMMENT)
    comments |= {column.name: column.comment for column in DOCUMENTS.columns}
    return comments | {"speaker": "The speaker, under one name", "label": "The document's subject"}


def list_queried_columns(context: RunContext, query: DocumentQuery) -> list[str]:
    """Return the user columns that `query.where` refers to."""
    return (
        list_mentioned_columns(query.where, get_user_column_types(context)) if query.where else []
    )


def select_documents(
    context: RunContext, query: DocumentQuery, documents: pd.DataFrame | None = None
) -> pd.DataFrame:
    """Return the `documents`, by default all, that pass `query`; raise if there are none."""
    if documents is None:
        documents = read_documents(context, list_queried_columns(context, query))
    rows = query.resolve_filter(context).select_rows(documents)
    if query.speakers:
        names = [resolve_speaker(context, rows, speaker) for speaker in query.speakers]
        rows = rows[rows["speaker"].isin(names)]
    if query.where:
        rows = filter_rows(rows, query.where)
        if rows.empty:
            raise UserError(f"No selected document passes --where {query.where}.")
    return rows


def resolve_bank_groups(context: RunContext, names: Sequence[str]) -> dict[str, str]:
    """Return each stored bank that `names` refers to, with the name of its group or its own."""
    stored = context.get_summary(INGEST_STAGE).banks
    groups = {
        FEDERAL_RESERVE: [bank for bank in stored if get_bank_system(bank) == FEDERAL_RESERVE]
    }
    groups |= context.settings.names.bank_groups
    group_names = {normalize_name(group): group for group, members in groups.items() if members}
    banks: dict[str, str] = {}
    for name in names:
        group = group_names.get(normalize_name(name))
        for member in groups[group] if group else [name]:
            bank = resolve_bank_name(context, member)
            if banks.setdefault(bank, group or bank) != (group or bank):
                raise UserError(f"--bank names {bank} twice: as {banks[bank]}, and as {name}.")
    return banks
