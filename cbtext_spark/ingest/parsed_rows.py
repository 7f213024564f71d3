"""Parsing of raw records in Spark."""

import re
from collections import defaultdict
from dataclasses import replace

import pyarrow as pa

from cbtext_spark.errors import UserError
from cbtext_spark.ingest.parse.document import RecordParser
from cbtext_spark.ingest.read.options import SourceOptions
from cbtext_spark.ingest.read.records import RawRecords
from cbtext_spark.ingest.read.schema import RAW_RECORD_COLUMNS, Record
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.spark.batches import Batches
from cbtext_spark.text.dates import NUMERIC_DATE, DateError, Order, infer_date_order

_EXTRA_COLUMNS = {
    "text_hash": pa.string(),
    "has_default_bank": pa.bool_(),
    "origins": pa.string(),
    "is_file": pa.bool_(),
    "column_date": pa.date32(),  # a table row's `date`, which a release date may outrank
    "sketch": pa.binary(),
    "length": pa.int64(),
    "cause": pa.string(),
    "reason": pa.string(),
}
PARSED_SCHEMA = pa.schema([*DOCUMENTS.select_schema(DOCUMENTS.names), *pa.schema(_EXTRA_COLUMNS)])


def parse_records(records: RawRecords, parser: RecordParser) -> Batches:
    """Return a row of `PARSED_SCHEMA` for each of the raw `records`."""
    parser = replace(parser, date_orders=_infer_date_orders(records, parser.options))
    return records.map_batches(
        list(RAW_RECORD_COLUMNS),
        lambda batch: pa.RecordBatch.from_pylist(list(map(parser, batch)), PARSED_SCHEMA),
    )


def _infer_date_orders(records: RawRecords, options: SourceOptions) -> dict[str, Order | None]:
    def list_numeric_dates(batch: list[Record]) -> set[tuple[str, str]]:
        pattern = re.compile(rf"\D*({NUMERIC_DATE})")
        return {(r["date_column"], m[1]) for r in batch if (m := pattern.match(r["date"] or ""))}

    cells = defaultdict(set)
    orders = {}
    for pairs in records.map_batches(["date_column", "date"], list_numeric_dates).collect():
        for source, cell in pairs:
            cells[source].add(cell)
    for source in sorted(cells):
        try:
            configured = options.get_options(source).date_order
            orders[source] = infer_date_order(sorted(cells[source]), configured)
        except DateError as error:
            raise UserError(f"{source}: {error}.") from None
    return orders
