"""Conversion of files that Spark cannot read to Parquet files of raw records."""

import json
import re
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from cbtext_spark.errors import UserError
from cbtext_spark.ingest.read.layouts import (
    REQUIRED_ROLES,
    AbsentColumnError,
    Layout,
    detect_layout,
    require_columns,
    require_named_columns,
)
from cbtext_spark.ingest.read.options import ReadOptions, SourceOptions
from cbtext_spark.ingest.read.schema import RAW_RECORD_COLUMNS, Record
from cbtext_spark.ingest.read.user_columns import normalize_user_columns
from cbtext_spark.io import limits
from cbtext_spark.io.archives import ARCHIVE_SUFFIXES, InputFile, extract_archive, get_suffix
from cbtext_spark.io.columns import DOCUMENT_COLUMNS, match_columns
from cbtext_spark.io.converters import DOCUMENT_SUFFIXES
from cbtext_spark.io.decoding import open_text
from cbtext_spark.io.table_readers import READERS, read_rows
from cbtext_spark.warehouse.schema import to_arrow_type

RAW_SCHEMA = pa.schema(
    [(name, to_arrow_type(sql_type)) for name, sql_type in RAW_RECORD_COLUMNS.items()]
)
_ROW_GROUP_BYTES = 8 * limits.MB


def build_rejection(source: str, error: Exception, row: int = 1) -> Record:
    unreadable = limits.to_unreadable_error(error)
    return {"source": source, "row": row, "cause": unreadable.cause, "reason": str(unreadable)}


def has_table_header(stream: BinaryIO, options: ReadOptions) -> bool:
    """Return whether the .txt file `stream` is a table, as Excel saves one."""
    lines = open_text(stream, options.encoding).read(2000).splitlines()[:10]
    headers = (detect_layout(re.split(r"[\t;,|]", line), options.columns) for line in lines)
    return any({"text", "date"} <= set(header.indices) for header in headers)


def _describe_document(file: InputFile) -> Record:
    size = file.path.stat().st_size if file.path.exists() else 0
    return {"source": file.source, "suffix": file.suffix, "path": str(file.path), "size": size}


def load_document(record: Record) -> Record:
    """Return one of `FileStager.documents` with its `content`, or with the cause of its rejection."""
    try:
        if record["size"] > limits.MAX_DOCUMENT_BYTES:
            raise limits.build_size_error(f"it is over {limits.MAX_DOCUMENT_BYTES // limits.MB} MB")
        return record | {"content": Path(record["path"]).read_bytes()}
    except (OSError, limits.UnreadableError) as error:
        return record | build_rejection(record["source"], error)


class FileStager:
    """Writes table rows to the Parquet files `tables`, and lists unread files in `documents`."""

    def __init__(
        self,
        directory: Path,
        options: SourceOptions,
        explicit_sources: set[str],
        required_roles: Sequence[str] = REQUIRED_ROLES,
        keeps_empty_records: bool = False,
    ) -> None:
        """An unreadable file in `explicit_sources` raises `UserError`; any other is a rejection."""
        self.tables: list[Path] = []
        self.documents: list[Record] = []
        self.recognized_columns: dict[str, str] = {}
        self._directory = directory
        self._options = options
        self._explicit_sources = explicit_sources
        self._required_roles = required_roles
        self._keeps_empty_records = keeps_empty_records
        self._rejections: list[Record] = []
        self._metadata_tables: dict[str, list[Record]] = {}

    def iterate_records(self) -> Iterator[Record]:
        """Yield every staged record in this process, with its content."""
        for path in self.tables:
            for batch in pq.ParquetFile(path).iter_batches(200):
                yield from batch.to_pylist()
        yield from map(load_document, self.documents)

    def reject_file(self, source: str, error: Exception) -> None:
        if isinstance(error, AbsentColumnError):
            raise error
        if source in self._explicit_sources:
            raise UserError(f"{source}: {limits.to_unreadable_error(error)}.") from None
        self._rejections.append(build_rejection(source, error))

    def stage_files(
        self, inputs: Sequence[InputFile], remote_documents: Iterable[str] = ()
    ) -> None:
        documents: list[Record] = []
        for file in self._extract_archives(inputs):
            try:
                file = self._detect_table_suffix(file)
                if file.suffix in DOCUMENT_SUFFIXES:
                    documents.append(_describe_document(file))
                elif file.suffix in READERS:
                    self.tables += self.write_records(self._read_table_records(file))
                else:
                    kinds = " ".join(sorted([*READERS, *DOCUMENT_SUFFIXES, *ARCHIVE_SUFFIXES]))
                    reason = f"its type is not one that can be read ({kinds})"
                    raise limits.UnreadableError("unsupported", reason)
            except Exception as error:
                self.reject_file(file.source, error)
        documents += [{"source": uri, "suffix": get_suffix(uri)} for uri in remote_documents]
        metadata = self._match_metadata_tables([record["source"] for record in documents])
        for record in documents:
            fields = metadata.get(record["source"], {}) | record | {"row": 1}
            fields = {
                name: v if name == "path" else _replace_surrogates(v) for name, v in fields.items()
            }
            self.documents.append(dict.fromkeys(RAW_RECORD_COLUMNS) | fields)
        self.tables += self.write_records(self._rejections)

    def _detect_table_suffix(self, file: InputFile) -> InputFile:
        if file.suffix != ".txt":
            return file
        with file.path.open("rb") as stream:
            is_table = has_table_header(stream, self._options.get_options(file.source))
        return file._replace(suffix=".csv") if is_table else file

    def _extract_archives(self, inputs: Sequence[InputFile]) -> Iterator[InputFile]:
        for file in inputs:
            try:
                members = (
                    extract_archive(file, self._directory)
                    if file.suffix in ARCHIVE_SUFFIXES
                    else [file]
                )
            except Exception as error:
                self.reject_file(file.source, error)
            else:
                yield from members

    def _read_table_records(self, file: InputFile) -> Iterator[Record]:
        options = self._options.get_options(file.source)

        @cache
        def get_layout(header: tuple[str, ...]) -> Layout:
            return detect_layout(header, options.columns)

        rows = read_rows(
            file.path,
            file.suffix,
            lambda names: len(match_columns(names, DOCUMENT_COLUMNS, options.columns)),
            options.encoding,
            self._keeps_empty_records,
        )
        roles: set[str] = set()
        header: tuple[str, ...] = ()
        column_names: set[str] = set()
        metadata_rows = []
        row_number = 0
        for row_number, row in enumerate(rows, 1):
            indices, name, user_columns = get_layout(row.header)
            roles = roles | set(indices)
            header = max(header, row.header, key=len)
            column_names.update(row.header)
            record = {
                "source": file.source,
                "row": row_number,
                "date_column": file.source,
                "layout": name,
            }
            if row.error:
                yield record | {"cause": "malformed", "reason": row.error}
                continue
            record |= {role: row.cells[index] for role, index in indices.items()}
            cells = {column: row.cells[index] for column, index in user_columns.items()}
            record["user_columns"] = normalize_user_columns(json.dumps(cells))
            if "text" not in indices and "file" in indices:
                metadata_rows.append(record)
            else:
                yield record
        if not row_number:
            raise limits.UnreadableError("empty", "it has no rows")
        if roles & {"text", "file"}:  # any other table is rejected
            require_named_columns(file.source, column_names, roles, self._options)
        self.recognized_columns[file.source] = get_layout(header).describe_columns(header)
        if metadata_rows:
            self._metadata_tables[file.source] = metadata_rows
        else:
            require_columns(roles, header, self._required_roles)

    def _match_metadata_tables(self, sources: list[str]) -> dict[str, Record]:
        """Return the metadata row of each document that a table with a `file` column lists."""
        by_stem = defaultdict(list)
        for source in sources:
            by_stem[_split_path(source)[-1].rpartition(".")[0]].append(source)
        metadata_by_source: dict[str, Record] = {}
        for source, metadata_rows in self._metadata_tables.items():
            missing = []
            for record in metadata_rows:
                match = _find_listed_file(record["file"] or "", source, by_stem)
                if match and match not in metadata_by_source:
                    metadata_by_source[match] = record
                else:
                    missing.append(record)
            if len(missing) == len(metadata_rows):
                reason = (
                    "it has no text column, and none of the files that it lists is in the input"
                )
                self.reject_file(source, limits.UnreadableError("no_text_column", reason))
                continue
            for record in missing:
                reason = (
                    f"it lists '{record['file']}', which is not in the input or is listed twice"
                )
                error = limits.UnreadableError("missing_file", reason)
                self._rejections.append(build_rejection(source, error, record["row"]))
        return metadata_by_source

    def write_records(self, records: Iterable[Record]) -> list[Path]:
        """Write `records` to one Parquet file, and return it in a list, or none if it is empty."""
        path = self._directory / f"{uuid.uuid4().hex}.parquet"
        with pq.ParquetWriter(
            path, RAW_SCHEMA, use_dictionary=False, write_statistics=False
        ) as writer:
            row_group = []
            size = 0
            any_written = False
            for record in records:
                row_group.append(
                    {name: _replace_surrogates(value) for name, value in record.items()}
                )
                size += 200 + len(record.get("text") or record.get("content") or "")
                any_written = True
                if size > _ROW_GROUP_BYTES:
                    writer.write_table(pa.Table.from_pylist(row_group, RAW_SCHEMA))
                    row_group = []
                    size = 0
            if row_group:
                writer.write_table(pa.Table.from_pylist(row_group, RAW_SCHEMA))
        return [path] if any_written else []


def _replace_surrogates(value: Any) -> Any:
    """Replace the lone surrogates that JSON and file names can contain, and UTF-8 cannot."""
    is_affected = isinstance(value, str) and not value.isascii()
    return value.encode(errors="replace").decode() if is_affected else value


def _split_path(path: str) -> tuple[str, ...]:
    return PurePosixPath(path.lower().replace("\\", "/").replace("!", "/")).parts or ("",)


def _find_listed_file(
    listed_path: str, table_source: str, by_stem: dict[str, list[str]]
) -> str | None:
    """Return the source that shares the longest suffix with `listed_path`; ties go by directory."""
    listed_parts = _split_path(listed_path.strip())

    def count_common_parts(one: Sequence[str], other: Sequence[str]) -> int:
        return next(
            (n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), len(one)
        )

    candidates = by_stem.get(listed_parts[-1]) or by_stem.get(
        listed_parts[-1].rpartition(".")[0], []
    )
    return max(
        candidates,
        key=lambda s: (
            count_common_parts(listed_parts[::-1], _split_path(s)[::-1]),
            count_common_parts(_split_path(table_source), _split_path(s)),
        ),
        default=None,
    )
