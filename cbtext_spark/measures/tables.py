"""Columns that the tables of the optional measures share."""

import re

import pyarrow as pa
from pyspark import RDD

YEAR = ("year", "int", "The calendar year.")
MODEL = ("model", "string", "The name that the model was saved under.")
SPAN = (
    ("start", "int", "Offset in `clean_text`, in characters from 0."),
    ("end", "int", "The offset after the last character."),
)


def normalize_model_name(name: str) -> str:
    """Return `name` as a value of the `model` column, which needs no quoting in a command."""
    return re.sub(r"[^\w.-]", "_", name) or "model"


def add_model_column(parts: RDD[pa.Table], model: str | None) -> RDD[pa.Table]:
    return parts.map(lambda rows: rows.append_column("model", pa.repeat(model, len(rows))))
