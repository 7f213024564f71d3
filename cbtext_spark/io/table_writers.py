"""Writers of Arrow batches to one CSV, Excel, Stata or Parquet file."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.io.stata import StataParser

from cbtext_spark.errors import UserError

Batches = Iterable[pa.RecordBatch]
FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"
_MAX_EXCEL_ROWS = 1_048_575
_MAX_EXCEL_CHARACTERS = 32_767
_MAX_STATA_BYTES = 1 << 30  # pandas builds the whole file in memory
_MAX_STATA_NAME = 32
_MAX_STATA_LABEL = 80


def _is_text(data_type: pa.DataType) -> bool:
    return data_type in (pa.string(), pa.large_string())  # from Spark, and from pandas


def _serialize_arrays(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Return `batch` with its list columns as JSON strings."""

    def serialize_column(column: pa.Array) -> pa.Array:
        if not pa.types.is_list(column.type):
            return column
        return pa.array(
            [json.dumps(v, ensure_ascii=False) for v in column.to_pylist()], pa.string()
        )

    return pa.record_batch(
        [serialize_column(column) for column in batch.columns], names=batch.schema.names
    )


def _get_comments(schema: pa.Schema) -> dict[str, str]:
    metadata = {field.name: field.metadata or {} for field in schema}
    return {name: m[b"comment"].decode() for name, m in metadata.items() if b"comment" in m}


def _get_serialized_schema(schema: pa.Schema) -> pa.Schema:
    return _serialize_arrays(pa.RecordBatch.from_pylist([], schema)).schema


def _write_csv(path: Path, schema: pa.Schema, batches: Batches) -> None:
    """Write a CSV file; a string that a spreadsheet would evaluate gets a leading apostrophe."""
    from pyarrow.csv import CSVWriter

    def escape_formulas(column: pa.Array) -> pa.Array:
        if not _is_text(column.type):
            return column
        escaped = pc.replace_substring_regex(column, FORMULA_START, r"'\1", max_replacements=1)
        return pc.if_else(pc.match_substring_regex(column, _NUMBER), column, escaped)

    with CSVWriter(path, _get_serialized_schema(schema)) as writer:
        for batch in map(_serialize_arrays, batches):
            writer.write(
                pa.record_batch(list(map(escape_formulas, batch.columns)), schema=batch.schema)
            )


def _write_excel(path: Path, schema: pa.Schema, batches: Batches) -> None:
    from xlsxwriter import Workbook

    options = {
        "constant_memory": True,
        "remove_timezone": True,
        "default_date_format": "yyyy-mm-dd",
    }
    with Workbook(path, options | {"nan_inf_to_errors": True}) as book:
        sheet = book.add_worksheet()
        sheet.add_write_handler(str, type(sheet).write_string)  # never a formula or a link
        sheet.write_row(0, 0, schema.names)
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, len(schema) - 1, 16)
        rows = (row for batch in batches for row in _serialize_arrays(batch).to_pylist())
        for row_number, row in enumerate(rows, 1):
            if row_number > _MAX_EXCEL_ROWS:
                raise UserError(
                    f"Excel holds {_MAX_EXCEL_ROWS:,} rows. Use --where, or CSV or Parquet."
                )
            for name, value in row.items():
                if (
                    isinstance(value, str)
                    and len(value.encode("utf-16-le")) > 2 * _MAX_EXCEL_CHARACTERS
                ):
                    raise UserError(
                        f"Row {row_number} of '{name}' has {len(value):,} characters, and an Excel cell "
                        f"holds {_MAX_EXCEL_CHARACTERS:,}. Exclude it with --columns, or use CSV or Parquet."
                    )
            sheet.write_row(row_number, 0, row.values())
        if comments := _get_comments(schema):
            codebook = book.add_worksheet("codebook")
            codebook.set_column(0, 1, 40)
            codebook.write_column(0, 0, ["variable", *comments])
            codebook.write_column(0, 1, ["description", *comments.values()])


def list_stata_names(names: list[str]) -> list[str]:
    """Return a valid and unique Stata name for each of `names`; a valid name stays as it is."""

    def repair_name(name: str) -> str:
        name = re.sub(r"\W", "_", name)
        needs_prefix = name in StataParser().RESERVED_WORDS or name[0].isdigit()
        return (f"_{name}" if needs_prefix else name)[:_MAX_STATA_NAME]

    used_names = {name for name in names if repair_name(name) == name}
    stata_names = []
    for name in names:
        candidate = repair_name(name)
        number = 1
        while candidate != name and candidate in used_names:
            number += 1
            candidate = f"{repair_name(name)[: _MAX_STATA_NAME - 1 - len(str(number))]}_{number}"
        used_names.add(candidate)
        stata_names.append(candidate)
    return stata_names


def _format_stata_label(name: str, stata_name: str, comment: str) -> str:
    """Return `comment`, with the column's full `name` if Stata's differs and it is not there."""
    is_named = stata_name == name or name.partition("_")[2] in comment.split()
    label = comment if is_named else f"{name}: {comment}".removesuffix(": ")
    if len(label) <= _MAX_STATA_LABEL:
        return label
    # Two long names may differ only in their ending.
    return (
        f"{label[:20]}...{label[23 - _MAX_STATA_LABEL :]}"
        if stata_name != name
        else label[:_MAX_STATA_LABEL]
    )


def _write_stata(path: Path, schema: pa.Schema, batches: Batches) -> None:
    stata_names = list_stata_names(schema.names)
    comments = _get_comments(schema)
    labels = {
        stata_name: _format_stata_label(name, stata_name, comments.get(name, ""))
        for name, stata_name in zip(schema.names, stata_names, strict=True)
    }
    buffered = []
    size = 0
    for batch in map(_serialize_arrays, batches):
        buffered.append(batch)
        if (size := size + batch.nbytes) > _MAX_STATA_BYTES:
            raise UserError(
                "A Stata export holds at most 1 GB. Use --where or --columns, or Parquet."
            )
    rows = pa.Table.from_batches(buffered, _get_serialized_schema(schema))
    rows = rows.rename_columns(stata_names)
    frame = rows.to_pandas(date_as_object=False, ignore_metadata=True)
    dates = {}
    long_texts = []
    for field in rows.schema:
        if pa.types.is_temporal(field.type):
            frame[field.name] = frame[field.name].dt.tz_localize(None).astype("datetime64[ns]")
            dates[field.name] = "td" if pa.types.is_date(field.type) else "tc"
        elif _is_text(field.type):
            frame[field.name] = frame[field.name].fillna("").str.replace("\0", "\ufffd")
            long_texts += [field.name] if (frame[field.name].str.len() > 200).any() else []
        elif pa.types.is_boolean(field.type):
            frame[field.name] = frame[field.name].astype(float)
    if frame.empty:
        raise UserError("There are no rows, and Stata cannot type an empty table. Use CSV.")
    frame.to_stata(
        path,
        write_index=False,
        version=118,
        convert_dates=dates,
        convert_strl=long_texts,
        variable_labels=labels,
    )


def _write_parquet(path: Path, schema: pa.Schema, batches: Batches) -> None:
    from pyarrow.parquet import ParquetWriter

    with ParquetWriter(path, schema) as writer:
        for batch in batches:
            writer.write(batch)


_WRITERS: dict[str, Callable[[Path, pa.Schema, Batches], None]] = {
    ".csv": _write_csv,
    ".xlsx": _write_excel,
    ".dta": _write_stata,
    ".parquet": _write_parquet,
}


def get_writer(name: str) -> Callable[[Path, pa.Schema, Batches], None]:
    suffix = Path(name).suffix.lower()
    if suffix not in _WRITERS:
        raise UserError(
            f"Cannot write '{suffix or 'that'}' files. Use {', '.join(_WRITERS)} or a jdbc: URL."
        )
    return _WRITERS[suffix]


def write_atomically(path: Path, write: Callable[[Path], object]) -> None:
    """Call `write` with a temporary path, then rename it to `path`; a failure leaves `path` intact."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=path.parent, prefix=".cbtext-") as temporary_directory:
            write(Path(temporary_directory, path.name))
            Path(temporary_directory, path.name).replace(path)
    except (PermissionError, IsADirectoryError, NotADirectoryError, FileExistsError) as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None


def write_file(path: Path, content: bytes) -> None:
    write_atomically(path, lambda temporary_path: temporary_path.write_bytes(content))


def describe_columns(rows: pd.DataFrame, comments: Mapping[str, str]) -> pa.Table:
    """Return `rows` with `comments`, which become Stata's variable labels and Excel's codebook."""
    table = pa.Table.from_pandas(rows, preserve_index=False)
    fields = [
        field.with_metadata({"comment": comments[field.name]}) if field.name in comments else field
        for field in table.schema
    ]
    return table.cast(pa.schema(fields))


def write_frame(path: Path, rows: pd.DataFrame) -> None:
    write_table(path, pa.Table.from_pandas(rows, preserve_index=False))


def write_table(path: Path, table: pa.Table) -> None:
    writer = get_writer(path.name)
    write_atomically(
        path, lambda temporary_path: writer(temporary_path, table.schema, table.to_batches())
    )
