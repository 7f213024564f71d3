"""The input's other columns, which are stored as one JSON object for each document."""

import json
import re
from collections.abc import Mapping, Sequence

import pandas as pd

from cbtext_spark.io.columns import to_identifier

# A longer value is a second text, such as the untranslated speech, and not an attribute.
MAX_VALUE_CHARACTERS = 1000
_KEPT_ROLES = ("country", "url")
_RESERVED_NAMES = frozenset(
    """doc_id bank date speaker title kind source row source_id text clean_text source_bank made_by
    user_columns label tone stance forward_looking uncertainty sentences period measure lexicon theme
    value std_error documents""".split()
)
_RESERVED_PREFIXES = ("attention_", "tone_", "stance_")


def locate_user_columns(header: Sequence[str], role_indices: Mapping[str, int]) -> dict[str, int]:
    """Return the index of each named column without a role, by its name as an identifier."""
    used_indices = {index for role, index in role_indices.items() if role not in _KEPT_ROLES}
    indices: dict[str, int] = {}
    for index, name in enumerate(map(to_identifier, header)):
        if index in used_indices or re.fullmatch(r"(unnamed_\d+|index_level_\d+|c\d+)?", name):
            continue
        is_reserved = name in _RESERVED_NAMES or name.startswith(_RESERVED_PREFIXES)
        name = f"user_{name}" if is_reserved or name[0].isdigit() else name
        indices[f"{name}_{index + 1}" if name in indices else name] = index
    return indices


def normalize_user_columns(content: str | None) -> str | None:
    """Return the JSON object `content` with sorted keys, and values alike in every file format."""
    values = {}
    for name, cell in json.loads(content or "{}").items():
        value = " ".join((cell or "").split())
        if value.lower() in ("true", "false"):
            value = value.lower()
        if 0 < len(value) <= MAX_VALUE_CHARACTERS:
            values[name] = re.sub(r"^(-?\d+)\.0$", r"\1", value)
    return json.dumps(values, ensure_ascii=False, sort_keys=True) if values else None


def parse_user_columns(contents: pd.Series) -> pd.DataFrame:
    """Return a column for each key of the JSON `contents`: numeric or boolean if all values are."""
    rows = pd.DataFrame(list(map(json.loads, contents.fillna("{}"))), contents.index, dtype="str")
    for name, column in rows.items():
        values = column.dropna()
        if values.str.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?").all():
            rows[name] = pd.to_numeric(column)
        elif values.isin(["true", "false"]).all():
            rows[name] = column.map({"true": True, "false": False}).astype("boolean")
    return rows.sort_index(axis=1)
