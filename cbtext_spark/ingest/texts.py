"""Reading of texts for `score`: in order, with no date or bank required, and none rejected."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import pandas as pd
from pyspark.sql import DataFrame

from cbtext_spark.errors import UserError
from cbtext_spark.ingest.parse.cleaning import clean_text, prepare_heading
from cbtext_spark.ingest.parse.document import find_text_defect
from cbtext_spark.ingest.parse.metadata import normalize_kind
from cbtext_spark.ingest.read.dataframes import write_local_frame
from cbtext_spark.ingest.read.listing import Input, list_inputs
from cbtext_spark.ingest.read.local_files import FileStager
from cbtext_spark.ingest.read.options import ReadOptions, SourceOptions
from cbtext_spark.ingest.read.schema import DATAFRAME_SOURCE, Record
from cbtext_spark.io import limits
from cbtext_spark.io.archives import InputFile, get_suffix
from cbtext_spark.io.converters import convert_document
from cbtext_spark.io.filesystem import to_absolute_uri
from cbtext_spark.spark.hadoop import open_filesystem
from cbtext_spark.text.headings import OPENING_CHARACTERS, parse_heading
from cbtext_spark.text.speakers import strip_offices
from cbtext_spark.warehouse.warehouse import Warehouse

_BATCH_ROWS = 5000
_BATCH_CHARACTERS = 8 * limits.MB


def read_texts(
    warehouse: Warehouse, inputs: Sequence[Input], options: ReadOptions
) -> Iterator[pd.DataFrame]:
    """Yield batches of `source`, `row`, `source_id`, the metadata, `clean_text` and `reason`."""
    batch = []
    size = 0
    for record in _read_records(warehouse, inputs, options):
        if record["cause"] == "no_text_column":  # a directory's table of metadata
            continue
        batch.append(row := _parse_record(record, options))
        size += len(row["clean_text"])
        if len(batch) == _BATCH_ROWS or size > _BATCH_CHARACTERS:
            yield pd.DataFrame(batch)
            batch = []
            size = 0
    if batch:
        yield pd.DataFrame(batch)


def _read_records(
    warehouse: Warehouse, inputs: Sequence[Input], options: ReadOptions
) -> Iterator[Record]:
    for item in inputs:
        with TemporaryDirectory(prefix="cbtext-") as directory:
            is_path = isinstance(item, str | Path)
            explicit_sources = {to_absolute_uri(str(item)) if is_path else DATAFRAME_SOURCE}
            for file in _list_local_files(warehouse, item, directory):
                stager = FileStager(
                    Path(directory),
                    SourceOptions(options),
                    explicit_sources,
                    ["text"],
                    keeps_empty_records=True,
                )
                stager.stage_files([file])
                yield from stager.iterate_records()


def _list_local_files(warehouse: Warehouse, item: Input, directory: str) -> Iterator[InputFile]:
    if isinstance(item, DataFrame):
        raise UserError("score runs on one machine. For a Spark DataFrame, use run or update.")
    if not isinstance(item, str | Path):
        path = write_local_frame(item, Path(directory, "frame.parquet"))
        yield InputFile(DATAFRAME_SOURCE, path, ".parquet")
        return
    listing = list_inputs([item], warehouse.root, lambda: warehouse.spark)
    if listing.delta_tables:
        uri = listing.delta_tables[0].uri
        raise UserError(f"{uri} is a Delta table, and score reads files. Use run or update.")
    for file in listing.files:
        filesystem = open_filesystem(file.uri, lambda: warehouse.spark)
        path = filesystem.download(file.uri, Path(mkdtemp(dir=directory)))
        yield InputFile(file.uri, path, get_suffix(file.uri))


def _parse_record(record: Record, options: ReadOptions) -> Record:
    try:
        if record["cause"]:
            raise limits.UnreadableError(record["cause"], record["reason"])
        text = record["text"] or ""
        if record["content"] is not None:
            text = convert_document(
                record["content"], record["suffix"], options.encoding, options.audio_model
            ).text
        if len(text) > limits.MAX_TEXT_CHARACTERS:
            raise limits.build_size_error(f"it has over {limits.MAX_TEXT_CHARACTERS:,} characters")
    except limits.UnreadableError as error:
        raise UserError(f"{record['source']}, record {record['row']}: {error}.") from None
    is_file = record["content"] is not None
    heading = parse_heading(prepare_heading(text[:OPENING_CHARACTERS]) if is_file else "")
    return {
        "source": record["source"],
        "row": record["row"],
        "source_id": record["id"],
        "bank": record["bank"] or options.bank or "",
        "kind": normalize_kind(record["kind"] or "") or heading.find_kind() or "",
        "speaker": strip_offices(record["speaker"] or heading.find_speaker() or ""),
        "title": record["title"] or "",
    } | prepare_text(text)


def prepare_text(text: str) -> Record:
    """Return `clean_text`, and the `reason` if it is empty because `text` cannot be measured."""
    cleaned = clean_text(text)
    defect = find_text_defect(text, cleaned)
    return {"clean_text": "" if defect else cleaned, "reason": str(defect) if defect else None}
