"""Sheets of sampled sentences, which a person or a language model labels."""

import base64
import re
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from cbtext_spark.errors import UserError
from cbtext_spark.hashing import compute_digest
from cbtext_spark.io.auxiliary_tables import read_all_rows, wrap_read_errors
from cbtext_spark.io.columns import build_missing_column_error, normalize_name
from cbtext_spark.io.table_writers import FORMULA_START

SENTENCE_KEY = ["doc_id", "sentence_index"]
SHEET_COLUMNS = [
    *SENTENCE_KEY,
    *"date bank speaker previous text next label labelled_by probability draw".split(),
]
MODEL_PREFIX = "model: "  # of `labelled_by`
_NAMES = {normalize_name(name): name for name in [*SHEET_COLUMNS, "failure"]} | {"sentence": "text"}


def read_sheet(path: Path) -> pd.DataFrame:
    """Return every column as text, with `text` and `label` among them. An empty cell is ""."""
    with wrap_read_errors(path):
        rows = read_all_rows(path, lambda names: len(_NAMES.keys() & map(normalize_name, names)))
        header = [_NAMES.get(normalize_name(name), name) for name in rows[0].header]
        if "text" not in header:
            raise build_missing_column_error("text", header)
        if len(set(header)) < len(header) or any(row.header != rows[0].header for row in rows):
            raise UserError("it must be one table, with a different name for each column")
    escape = re.compile(f"^'(?={FORMULA_START[1:]})")  # as a CSV file is written
    cells = [[escape.sub("", (cell or "").strip()) for cell in row.cells] for row in rows]
    sheet = pd.DataFrame(cells, columns=header, dtype="str")
    return sheet if "label" in sheet else sheet.assign(label="")


def format_keys(rows: pd.DataFrame) -> pd.Series:
    indices = rows["sentence_index"].astype("str").str.replace(r"[.,]0+$", "", regex=True)
    return rows["doc_id"].astype("str").str.lower() + " " + indices


def compute_draw_id(rows: pd.DataFrame) -> str:
    """Return a checksum of the sentences in `rows`, which shows whether any were added or removed."""
    return f"draw-{compute_digest(sorted(format_keys(rows)))}"


def _hash_strings(strings: pd.Series) -> NDArray[np.uint32]:
    words = ("".join(filter(str.isalnum, text.casefold())) for text in strings)
    return np.array([zlib.crc32(text.encode()) for text in words], "<u4")


def encode_row_hashes(rows: pd.DataFrame) -> str:
    """Return a hash of each row's key, or of its text if it has none, as base64."""
    strings = format_keys(rows.reindex(columns=SENTENCE_KEY)).fillna(rows["text"])
    return base64.b64encode(np.unique(_hash_strings(strings)).tobytes()).decode()


def mark_hashed_rows(rows: pd.DataFrame, encoded_hashes: str) -> NDArray[np.bool_]:
    """Return whether each of `rows` is in the result of `encode_row_hashes`."""
    hashes = np.frombuffer(base64.b64decode(encoded_hashes), "<u4")
    by_key = np.isin(_hash_strings(format_keys(rows)), hashes)
    return by_key | np.isin(_hash_strings(rows["text"]), hashes)
