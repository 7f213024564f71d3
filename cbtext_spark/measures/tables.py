"""Columns that the tables of the optional measures share."""

import re

YEAR = ("year", "int", "The calendar year.")
MODEL = ("model", "string", "The name that the model was saved under.")
SPAN = (
    ("start", "int", "Offset in `clean_text`, in characters from 0."),
    ("end", "int", "The offset after the last character."),
)


def normalize_model_name(name: str) -> str:
    """Return `name` as a value of the `model` column, which needs no quoting in a command."""
    return re.sub(r"[^\w.-]", "_", name) or "model"
