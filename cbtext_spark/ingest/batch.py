"""One command's inputs: listed, read, parsed and compared with the stored documents."""

import datetime as dt
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self

import pandas as pd
import pyarrow as pa

from cbtext_spark.config.filters import DocumentFilter
from cbtext_spark.config.settings import InputSettings
from cbtext_spark.hashing import compute_digest
from cbtext_spark.ingest.parse.document import RecordParser
from cbtext_spark.ingest.parse.minhash import MAX_DAYS_APART
from cbtext_spark.ingest.parsed_rows import PARSED_SCHEMA, parse_records
from cbtext_spark.ingest.read import options as read_options
from cbtext_spark.ingest.read.listing import Input, InputListing, list_inputs
from cbtext_spark.ingest.read.records import read_raw_records
from cbtext_spark.ingest.read.user_columns import hash_user_columns
from cbtext_spark.ingest.reconcile import corpus
from cbtext_spark.ingest.reconcile.aliases import build_document_filter, load_bank_registry
from cbtext_spark.ingest.reconcile.duplicates import (
    find_duplicate_pairs,
    select_sketches,
    sketch_documents,
)
from cbtext_spark.ingest.reconcile.plans import Reconciler
from cbtext_spark.ingest.stage import INGEST_STAGE
from cbtext_spark.ingest.tables import DOCUMENTS, REMOVED_DOCUMENTS, SOURCES
from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.runner.freshness import compute_version
from cbtext_spark.spark.batches import Batches, cache_rdd
from cbtext_spark.text.membership import mark_members
from cbtext_spark.warehouse.storage import PENDING_DIRECTORY

_MAX_REPORTED_TABLES = 50
_ROWS_PER_FILE = 500


@dataclass(frozen=True)
class InputSettingsChange:
    """The `input` settings of a command, against those that the warehouse had stored."""

    current: InputSettings
    stored: InputSettings
    explicit_keys: Collection[str]  # set by the command, even if to the stored value

    @property
    def changed_keys(self) -> set[str]:
        return {key for key, value in self.current if value != getattr(self.stored, key)}

    @property
    def overridden_keys(self) -> set[str]:
        return {*self.explicit_keys, *self.changed_keys}


@dataclass(frozen=True)
class ParsedInputs:
    rows: Batches  # cached, with text
    reconciler: Reconciler
    columns: dict[str, str]

    def select_rows(self, accepted: pd.DataFrame) -> Batches:
        """Return the rows of `documents` for the `accepted` records."""
        keys = zip(accepted["source"].tolist(), accepted["row"].tolist(), strict=True)
        doc_id_by_key = dict(zip(keys, accepted["doc_id"].tolist(), strict=True))

        def select_batch(batch: pa.RecordBatch) -> pa.RecordBatch:
            batch = batch.filter(batch["cause"].is_null()).select(DOCUMENTS.names)
            pairs = zip(batch["source"].to_pylist(), batch["row"].to_pylist(), strict=True)
            doc_ids = pa.array(map(doc_id_by_key.get, pairs), pa.string())
            rows = batch.drop_columns("doc_id").append_column("doc_id", doc_ids)
            return rows.filter(doc_ids.is_valid())

        rows = self.rows.map(select_batch)
        return rows.coalesce(1) if len(accepted) < _ROWS_PER_FILE else rows


@dataclass(frozen=True)
class InputBatch:
    listing: InputListing
    settings: InputSettings
    options: read_options.SourceOptions
    document_filter: DocumentFilter
    command_filter: DocumentFilter  # the conditions that this command sets
    changed_uris: set[str]  # files that are new, or changed since they were last read
    recorded_uris: set[str]  # files whose size and time at that reading are known

    @classmethod
    def create(
        cls,
        context: RunContext,
        inputs: Sequence[Input],
        change: InputSettingsChange,
        option_keys: Collection[str],
        allow_corrections: bool,
    ) -> Self:
        """List `inputs`, and resolve each file's options; the command sets `option_keys`."""
        warehouse = context.warehouse
        listing = list_inputs(inputs, warehouse.root, lambda: warehouse.spark)
        source_rows = warehouse.read_pandas(SOURCES)
        known_uris = set(source_rows["source"])
        stored_sources = set(warehouse.read_pandas(DOCUMENTS, ["source"])["source"])
        used_uris = {read_options.find_file_uri(source, known_uris) for source in stored_sources}
        current = read_options.ReadOptions.from_settings(change.current)
        # New options always apply to a file without stored documents, such as one that failed.
        is_kept = source_rows["source"].isin(used_uris) | (not option_keys)
        options = read_options.resolve_source_options(
            listing.sources,
            source_rows[is_kept],
            current,
            option_keys,
            read_options.ReadOptions.from_settings(change.stored) if allow_corrections else None,
        )
        for key in set(option_keys) & set(read_options.ReadOptions.model_fields):
            if count := sum(
                getattr(o, key) != getattr(current, key) for o in options.by_uri.values()
            ):
                context.progress.print_message(
                    f"{count:,} files keep the input.{key} that they were first read with."
                )
        document_filter = build_document_filter(
            change.current, load_bank_registry(context.settings)
        )
        command_filter = DocumentFilter(
            **document_filter.model_dump(include=change.overridden_keys)
        )
        changed_uris = read_options.list_changed_files(listing.sources, source_rows)
        recorded_uris = set(source_rows["source"][source_rows["size"] >= 0])
        return cls(
            listing,
            change.current,
            options,
            document_filter,
            command_filter,
            changed_uris,
            recorded_uris,
        )

    def compute_key(self, *mode: object) -> str:
        """Return a hash of all that decides the effect of this batch; empty for DataFrames."""
        if self.listing.frames:
            return ""
        options = [self.options.get_options(file.uri) for file in self.listing.sources]
        return compute_digest(
            mode, self.listing.sources, options, self.document_filter, compute_version(INGEST_STAGE)
        )

    @contextmanager
    def parse(self, context: RunContext, include_stubs: bool = False) -> Iterator[ParsedInputs]:
        """Read and parse the inputs, and yield them with their duplicates and stored versions."""
        warehouse = context.warehouse
        banks = load_bank_registry(context.settings)
        splits_turns = context.settings.transcripts.split_turns
        parser = RecordParser(self.options, banks, {}, self.document_filter, splits_turns)
        # A dry run holds no lock, and a writer deletes what it does not know in its own directory.
        staging_directory = PENDING_DIRECTORY if context.transaction else "_dry_run"
        context.progress.start_step("reading files", 0.1)
        with (
            read_raw_records(warehouse, self.listing, self.options, staging_directory) as raw,
            cache_rdd(parse_records(raw, parser)) as parsed,
            cache_rdd(parsed.map(_drop_texts)) as metadata,
        ):
            context.progress.start_step("cleaning", 0.6)
            names = [n for n in PARSED_SCHEMA.names if n not in (*corpus.LARGE_COLUMNS, "sketch")]
            parts = metadata.map(lambda batch: batch.select(names)).collect()
            schema = pa.schema(map(PARSED_SCHEMA.field, names))
            parts = [part.cast(schema) for part in parts]
            records = pa.Table.from_batches(parts, schema).combine_chunks().to_pandas()
            stored = (
                corpus.describe_stored_documents(context) if context.transaction else records[:0]
            )
            context.progress.start_step("finding duplicates", 0.1)
            sketches = metadata.map(select_sketches)
            if neighbour_ids := _list_neighbours(stored, records[records["cause"].isna()]):
                sketches += sketch_documents(DocumentBatch(warehouse, neighbour_ids))
            removed = warehouse.read_pandas(REMOVED_DOCUMENTS)
            removed["bank"] = removed["source_bank"].map(banks.canonicalize_name)
            pairs = find_duplicate_pairs(sketches, include_stubs)
            context.progress.start_step("writing", 0.2)
            context.execution.rows_in = len(records)
            yield ParsedInputs(
                parsed,
                Reconciler.create(records.sort_values(["source", "row"]), stored, pairs, removed),
                dict(list(raw.recognized_columns.items())[:_MAX_REPORTED_TABLES]),
            )

    def record_sources(self, context: RunContext) -> None:
        rows = context.warehouse.read_pandas(SOURCES)
        context.overwrite_table(
            SOURCES, read_options.merge_source_rows(rows, self.listing.sources, self.options)
        )


def _drop_texts(parsed: pa.RecordBatch) -> pa.RecordBatch:
    return hash_user_columns(parsed.drop_columns(corpus.LARGE_COLUMNS))


def _list_neighbours(stored: pd.DataFrame, records: pd.DataFrame) -> list[str]:
    """Return the stored documents, other than `records`, that are near one in bank and date."""
    stored = stored[~mark_members(stored["doc_id"], records["doc_id"])]
    if stored.empty:
        return []
    shifts = [dt.timedelta(days) for days in range(-MAX_DAYS_APART, MAX_DAYS_APART + 1)]
    days = set(zip(records["bank"], records["date"], strict=True))
    nearby_days = {(bank, date + shift) for bank, date in days for shift in shifts}
    rows = stored[["doc_id", "bank", "date"]].to_numpy()
    return [doc_id for doc_id, bank, date in rows if (bank, date) in nearby_days]
