"""The reader for files of labelled sentences."""

import re
from contextlib import suppress
from pathlib import Path

import pandas as pd

from cbtext_spark.errors import UserError
from cbtext_spark.io.auxiliary_tables import read_auxiliary_table
from cbtext_spark.io.columns import normalize_name

MAX_CLASSES = 50
_HELD_OUT = {"train": False, "training": False, "test": True, "testing": True}


def read_sentences(path: Path, label_column: str | None, split_column: str | None) -> pd.DataFrame:
    """Return `text`, `label`, any key, and `held_out` if the file has a split; drop incomplete rows."""
    columns = {
        "text": "text sentence sentences content body",
        "label": normalize_name(label_column or "")
        or "stance sentiment label class category tone target",
        "split": normalize_name(split_column or "") or "split",
        "doc_id": "docid",
        "sentence_index": "sentenceindex",
    }
    rows = read_auxiliary_table(path, columns, ["text", "label", *["split"] * bool(split_column)])
    rows["label"] = rows["label"].map(normalize_label, na_action="ignore")
    rows = rows.dropna(subset=["text", "label"]).reset_index(drop=True)
    if rows["split"].notna().any() or split_column:
        rows["held_out"] = rows["split"].map(lambda split: _HELD_OUT.get(str(split).casefold()))
        if unknown := rows["split"][rows["held_out"].isna()].tolist():
            raise UserError(
                f"{path}: the split column says '{unknown[0] or ''}', not train or test."
            )
    if (classes := rows["label"].nunique()) > MAX_CLASSES:
        raise UserError(
            f"{path} has {classes} classes, past the limit of {MAX_CLASSES}. "
            "Name the right column with --label-column."
        )
    if rare := rows["label"].drop_duplicates(keep=False).tolist():
        raise UserError(f"{path}: only one row has the label '{rare[0]}'. Correct or delete it.")
    return rows.drop(columns="split")


def normalize_label(cell: str) -> str | None:
    """Return `cell` in lower case, with 1, 1.0 and +1 unified; None for a missing value."""
    label = " ".join(cell.casefold().replace("−", "-").split())
    with suppress(ValueError):
        label = f"{float(label.replace(',', '.')):g}"
    return None if re.fullmatch(r"nan?|n/a|null|#n/a|#.+[!?]", label) else label
