"""Streaming readers for CSV, Excel, Stata, JSON and Parquet files; every cell becomes a string."""

import csv
import datetime as dt
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile, is_zipfile

import pandas as pd

from cbtext_spark.io import limits
from cbtext_spark.io.columns import DOCUMENT_COLUMNS, match_columns
from cbtext_spark.io.decoding import open_text
from cbtext_spark.io.headers import (
    MAX_HEADER_LEVELS,
    has_unnamed_dates,
    is_date,
    join_header_levels,
)

# Returns the number of recognized columns in a candidate header.
CountKnownColumns = Callable[[Sequence[str]], int]
_SEPARATORS = ",;\t|"
_MAX_LIST_DEPTH = 20
_STATA_EPOCH = "1960-01-01"
_MAX_STATA_DAYS = 29_000  # until 2039; as Excel's days, until 1979
_HEADER_SEARCH_ROWS = 30


class Row(NamedTuple):
    header: tuple[str, ...]
    cells: Sequence[str | None]
    error: str | None = None
    is_padding: bool = False  # an empty line of a sheet, which need not be a record


def format_cell(value: Any) -> str | None:
    """Return `value` as a string, or None if it is empty; "NA" and "null" stay strings."""
    if isinstance(value, str):
        return value if value.strip() else None
    if isinstance(value, list):
        return "\n".join(filter(None, map(format_cell, value))) or None
    if pd.isna(value):
        return None
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return value.isoformat() if isinstance(value, dt.date) else str(value)


def read_rows(
    path: Path,
    suffix: str,
    count_known_columns: CountKnownColumns,
    encoding: str | None,
    keeps_empty_records: bool = False,
) -> Iterator[Row]:
    """Yield the non-empty rows of `path`, padded to the header's length.

    With `keeps_empty_records`, also yield a record whose values are all missing. In a sheet, that
    is an empty line before the last value of the only column.
    """
    empty_lines = []
    for row in READERS[suffix](path, count_known_columns, encoding):
        cells = [format_cell(cell) for cell in row.cells]
        row = row._replace(cells=cells + [None] * (len(row.header) - len(cells)))
        if row.error or any(cells) or (keeps_empty_records and not row.is_padding):
            yield from (line for line in empty_lines if line.header == row.header)
            empty_lines = []
            yield row
        elif keeps_empty_records and sum(map(bool, row.header)) == 1:
            empty_lines.append(row)


def _score_header(row: Sequence[Any], count_known_columns: CountKnownColumns) -> tuple[int, int]:
    names = [format_cell(cell) or "" for cell in row]
    if names and is_date(names[0]):
        return 0, 0
    known_count = count_known_columns([name[:200] for name in names])
    return known_count, sum(0 < len(name) < 60 for name in names) if known_count < 2 else 0


def _iterate_data_rows(
    rows: Iterable[Sequence[Any]], count_known_columns: CountKnownColumns
) -> Iterator[Row]:
    rows = iter(rows)
    first_rows = list(islice(rows, _HEADER_SEARCH_ROWS))
    if not first_rows:
        return
    header_index = max(
        range(len(first_rows)), key=lambda n: _score_header(first_rows[n], count_known_columns)
    )
    texts = [[(format_cell(cell) or "").strip() for cell in row] for row in first_rows]
    header = tuple(join_header_levels(texts, header_index))
    data_rows = first_rows[header_index + 1 :]
    if header and has_unnamed_dates(header, [row[0] for row in texts[header_index + 1 :] if row]):
        header = max(header, ("date", *header[1:]), key=count_known_columns)
    # R's write.table gives the row names no header cell.
    if data_rows and all(len(r) == len(header) + 1 and str(r[0]).isdigit() for r in data_rows):
        has_row_names = any(format_cell(row[-1]) for row in data_rows)
        header = ("", *header) if has_row_names else header
    for row in chain(data_rows, rows):
        if any(format_cell(cell) for cell in row[len(header) :]):
            error = f"it has {len(row)} fields and the header {len(header)}; quote its text"
            yield Row(header, [], error)
        elif list(row) != list(first_rows[header_index]):  # concatenated files repeat their header
            is_quoted_empty_cell = len(header) == 1 and list(row) == [""]
            yield Row(header, row[: len(header)], is_padding=not is_quoted_empty_cell)


def _read_delimited(
    path: Path, count_known_columns: CountKnownColumns, encoding: str | None
) -> Iterator[Row]:
    csv.field_size_limit(10 * limits.MAX_TEXT_CHARACTERS)
    with open_text(path.open("rb"), encoding) as text:
        start = text.tell()
        first_rows = [
            text.readline(limits.MB)[:2000].rstrip("\r\n") for _ in range(_HEADER_SEARCH_ROWS)
        ]
        scores = {
            (separator, -n): _score_header(
                next(csv.reader([line], delimiter=separator)), count_known_columns
            )
            for n, line in enumerate(first_rows)
            for separator in _SEPARATORS
        }
        separator, negated_header_index = max(scores, key=lambda candidate: scores[candidate])
        if first_rows[-negated_header_index].endswith(separator):  # its names may be above it
            negated_header_index = min(negated_header_index + MAX_HEADER_LEVELS, 0)

        def parse_rows(**quoting: Any) -> Iterator[list[str]]:
            text.seek(start)
            reader = csv.reader(
                islice(text, -negated_header_index, None), delimiter=separator, **quoting
            )
            try:
                yield from reader
            except csv.Error as error:
                line = reader.line_num - negated_header_index
                reason = f"its quoting is broken at or before line {line} ({error})"
                raise limits.UnreadableError("unreadable", reason) from None

        rows = parse_rows(strict=True, skipinitialspace=separator != "\t")
        if separator in "|\t" and not _is_quoted(parse_rows(strict=True), separator):
            rows = parse_rows(quoting=csv.QUOTE_NONE)  # the ECB's file has no quoting
        yield from _iterate_data_rows(rows, count_known_columns)


def _is_quoted(rows: Iterator[list[str]], separator: str) -> bool:
    try:
        width = len(next(rows, []))
        # Stray quotation marks in an unquoted file join whole records into one cell.
        record = re.compile(
            rf"\n[^\n{re.escape(separator)}]*(?:{re.escape(separator)}.*?){{{width - 1}}}"
        )
        return all(
            len(row) <= width and not (width > 2 and any(map(record.search, row))) for row in rows
        )
    except limits.UnreadableError:
        return False


def _read_spreadsheet(
    path: Path, count_known_columns: CountKnownColumns, _encoding: str | None
) -> Iterator[Row]:
    """Yield the rows of each sheet with two known columns, or with as many as the best sheet."""
    from python_calamine import CalamineWorkbook

    if is_zipfile(path):
        with ZipFile(path) as archive:
            limits.check_zip(archive, limits.compute_expansion_limit(path.stat().st_size))
    with path.open("rb") as stream:
        book = CalamineWorkbook.from_filelike(stream)
    sheets = [book.get_sheet_by_name(name).to_python() for name in book.sheet_names]
    tables = [
        rows for sheet in sheets if (rows := list(_iterate_data_rows(sheet, count_known_columns)))
    ]
    best_count = max((count_known_columns(rows[0].header) for rows in tables), default=0)
    for rows in tables:
        if count_known_columns(rows[0].header) >= min(best_count, 2):
            yield from rows


def _read_stata(
    path: Path, _count_known_columns: CountKnownColumns, encoding: str | None
) -> Iterator[Row]:
    # pandas refuses to convert repeated value labels, and takes no encoding.
    with pd.read_stata(path, chunksize=500, convert_categoricals=False) as chunks:
        chunks.variable_labels()  # reads the header
        label_names = chunks._lbllist  # noqa: SLF001
        labels = _read_value_labels(path, encoding)
        chunks._encoding = encoding or chunks._encoding  # noqa: SLF001
        for chunk in chunks:
            header = tuple(chunk.columns)
            for column, label_name in zip(header, label_names, strict=True):
                if label_name in labels:
                    chunk[column] = chunk[column].astype(object).replace(labels[label_name])
            date_index = match_columns(header, DOCUMENT_COLUMNS).get("date")
            days = None if date_index is None else chunk.iloc[:, date_index]
            if (
                days is not None
                and days.dtype.kind in "if"
                and days.between(2100, _MAX_STATA_DAYS).any()
            ):
                chunk[days.name] = pd.to_datetime(
                    days, unit="D", origin=_STATA_EPOCH, errors="coerce"
                )
            yield from (Row(header, cells) for cells in chunk.itertuples(index=False))


def _read_value_labels(path: Path, encoding: str | None) -> dict[str, dict[int, str]]:
    with pd.read_stata(path, iterator=True) as reader:
        reader.variable_labels()
        reader._encoding = encoding or reader._encoding  # noqa: SLF001
        return reader.value_labels()


def _read_parquet(
    path: Path, _count_known_columns: CountKnownColumns, _encoding: str | None
) -> Iterator[Row]:
    from pyarrow.parquet import ParquetFile

    for batch in ParquetFile(path).iter_batches(500):
        yield from map(_convert_record, batch.to_pylist())


def _is_deeply_nested(value: Any, depth: int = 0) -> bool:
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return depth > _MAX_LIST_DEPTH or any(_is_deeply_nested(item, depth + 1) for item in items)


def _convert_record(value: Any) -> Row:
    if not isinstance(value, dict):
        return Row((), [], "it is not a JSON object")
    nested = {k: v for inner in value.values() if isinstance(inner, dict) for k, v in inner.items()}
    fields = {k: v for k, v in (nested | value).items() if not isinstance(v, dict)}
    if any(map(_is_deeply_nested, fields.values())):
        return Row((), [], f"it has lists nested over {_MAX_LIST_DEPTH} deep")
    return Row(tuple(fields), list(fields.values()))


def _read_json_lines(
    path: Path, _count_known_columns: CountKnownColumns, encoding: str | None
) -> Iterator[Row]:
    with open_text(path.open("rb"), encoding) as text:
        for line in filter(str.strip, text):
            try:
                yield _convert_record(json.loads(line, strict=False))
            except (ValueError, RecursionError) as error:
                yield Row((), [], f"it is not valid JSON ({error})")


def _read_json(
    path: Path, count_known_columns: CountKnownColumns, encoding: str | None
) -> Iterator[Row]:
    """Yield rows from a list of records, an object that holds one, a pandas layout or JSON Lines."""
    if path.stat().st_size > limits.MAX_JSON_BYTES:
        raise limits.build_size_error(
            "it is over 500 MB (as JSON Lines, .jsonl, it could be any size)"
        )
    with open_text(path.open("rb"), encoding) as text:
        try:
            content = json.load(text, strict=False)
        except json.JSONDecodeError as error:
            if error.msg != "Extra data":
                raise
            yield from _read_json_lines(path, count_known_columns, encoding)
            return
    if isinstance(content, dict):
        values = list(content.values())
        lists = [v for v in values if isinstance(v, list) and v and isinstance(v[0], dict)]
        if content.keys() >= {"columns", "data"}:  # pandas' orient="split"
            content = [dict(zip(content["columns"], row, strict=True)) for row in content["data"]]
        elif "observations" in content and "seriesDetail" in content:  # the Bank of Canada's API
            content = [
                {"date": row["d"], "bank": "Bank of Canada", "value": row.get(name, {}).get("v")}
                for row in content["observations"]
                for name in content["seriesDetail"]
            ]
        elif not lists and all(isinstance(v, list) and len(v) == len(values[0]) for v in values):
            content = [dict(zip(content, row, strict=True)) for row in zip(*values, strict=True)]
        elif all(isinstance(value, dict) for value in values):
            by_column = count_known_columns(list(content)) > 0
            content = (
                pd.DataFrame(content, dtype=object).to_dict("records") if by_column else values
            )
        else:
            content = (
                max(lists, key=len)
                if lists and count_known_columns(list(content)) < 3
                else [content]
            )
    yield from map(_convert_record, content if isinstance(content, list) else [content])


READERS: dict[str, Callable[[Path, CountKnownColumns, str | None], Iterator[Row]]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".psv"], _read_delimited),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], _read_spreadsheet),
    **dict.fromkeys([".jsonl", ".ndjson"], _read_json_lines),
    ".json": _read_json,
    ".dta": _read_stata,
    ".parquet": _read_parquet,
}
