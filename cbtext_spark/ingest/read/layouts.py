"""Table layouts: the column index of each role, and the publisher's layout."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.ingest.read.options import SourceOptions, find_file_uri
from cbtext_spark.ingest.read.user_columns import locate_user_columns
from cbtext_spark.io.columns import (
    DOCUMENT_COLUMNS,
    build_missing_column_error,
    match_columns,
    normalize_name,
)

REQUIRED_ROLES = ("text", "date")
_ECB_HEADER = {"date", "speakers", "title", "subtitle", "contents"}
_HINT = "; name it with --set input.columns.{0}=NAME"


class Layout(NamedTuple):
    indices: dict[str, int]
    name: str
    user_columns: dict[str, int]

    def describe_columns(self, header: Sequence[str]) -> str:
        return ", ".join(f"{role}={header[index]}" for role, index in self.indices.items())


def detect_layout(header: Sequence[str], overrides: Mapping) -> Layout:
    indices = match_columns(header, DOCUMENT_COLUMNS, overrides)
    user_columns = locate_user_columns(header, indices)
    if set(map(normalize_name, header)) == _ECB_HEADER:
        return Layout(indices, "ecb", user_columns)
    name = normalize_name(header[indices["text"]]) if "text" in indices else ""
    return Layout(indices, name, user_columns)


def require_columns(
    roles: set[str], header: Sequence[str], required: Sequence[str] = REQUIRED_ROLES
) -> None:
    for role in required:
        if role not in roles:
            raise build_missing_column_error(role, header, _HINT.format(role))


class AbsentColumnError(UserError):
    """`input.columns` names a column that a table lacks. Unlike a rejection, it stops the command."""


def require_named_columns(
    source: str, names: Collection[str], roles: Collection[str], options: SourceOptions
) -> None:
    """Raise unless the table `source`, with the column `names`, has those of `input.columns`."""
    if find_file_uri(source, options.unchanged_uris):
        return
    normalized_names = set(map(normalize_name, names))
    for role, name in options.get_options(source).columns.items():
        lists_files = role == "text" and "file" in roles and "text" not in roles
        if normalize_name(name) not in normalized_names and not lists_files:
            raise AbsentColumnError(
                f"input.columns.{role} names '{name}', which is not a column of {source}. "
                f"{suggest_name(name, names)} To clear it, add --set input.columns.{role}="
            )
