"""The input's other columns, which are stored as one JSON object for each document."""

import json
import re
from collections.abc import Mapping, Sequence

import pyarrow as pa

from cbtext_spark.hashing import compute_digest
from cbtext_spark.io.columns import to_identifier
from cbtext_spark.io.limits import build_size_error

MAX_USER_COLUMNS = 1000
_MAX_ATTRIBUTE_CHARACTERS = 1000  # a longer value is a text, and keeps its line breaks
_KEPT_ROLES = ("country", "url")
_RESERVED_NAMES = frozenset(
    """doc_id bank date speaker title kind source row source_id text clean_text source_bank made_by
    user_columns turns section label tone stance forward_looking uncertainty sentences period measure lexicon theme
    value std_error documents""".split()
)
_RESERVED_PREFIXES = ("attention_", "tone_", "stance_", "topic_share_")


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
    require_column_limit(len(indices))
    return indices


def require_column_limit(column_count: int) -> None:
    if column_count > MAX_USER_COLUMNS:
        raise build_size_error(f"the input has over {MAX_USER_COLUMNS:,} columns of its own")


def normalize_user_columns(content: str | None) -> str | None:
    """Return the JSON object `content` with sorted keys, and values alike in every file format."""
    values = {}
    for name, cell in json.loads(content or "{}").items():
        value = (cell or "").strip()
        if len(value) <= _MAX_ATTRIBUTE_CHARACTERS:
            value = re.sub(r"^(-?\d+)\.0$", r"\1", " ".join(value.split()))
        if value:
            values[name] = value.lower() if value.lower() in ("true", "false") else value
    return json.dumps(values, ensure_ascii=False, sort_keys=True) if values else None


def hash_user_columns(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Return `batch` with a hash in `user_columns`, whose texts must not reach the driver."""
    contents = batch["user_columns"].to_pylist()
    digests = pa.array([content and compute_digest(content) for content in contents], pa.string())
    return batch.set_column(batch.schema.get_field_index("user_columns"), "user_columns", digests)
