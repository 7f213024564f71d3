"""Readers for small user-supplied tables: word lists, labels and rates."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from cbtext_spark.errors import UserError
from cbtext_spark.io.archives import ARCHIVE_SUFFIXES, InputFile, extract_archive, get_suffix
from cbtext_spark.io.columns import (
    Synonyms,
    build_missing_column_error,
    match_columns,
    normalize_name,
)
from cbtext_spark.io.limits import UnreadableError, to_unreadable_error
from cbtext_spark.io.table_readers import READERS, CountKnownColumns, Row, read_rows


@contextmanager
def wrap_read_errors(path: Path) -> Iterator[None]:
    """Convert any exception in the block to a `UserError` that names `path`."""
    if not path.is_file():
        raise UserError(f"{path} is not a file.")
    try:
        yield
    except Exception as error:
        raise UserError(f"{path}: {to_unreadable_error(error)}.") from None


def parse_column_roles(assignments: Sequence[str]) -> dict[str, str]:
    """Return the role of each column that `assignments`, each ROLE=NAME, name."""
    pairs = [assignment.partition("=")[::2] for assignment in assignments]
    if not all(role.strip() and name.strip() for role, name in pairs):
        raise UserError("Write --columns as ROLE=NAME, such as date=decision_day.")
    return {normalize_name(name): role.strip() for role, name in pairs}


def _apply_roles(header: Sequence[str], roles: Mapping[str, str]) -> tuple[str, ...]:
    """Return `header` with its columns in `roles` renamed, and none else named like those."""
    used = {normalize_name(roles[n]) for n in map(normalize_name, header) if n in roles}
    return tuple(
        roles.get(key, f"other {name}" if key in used else name)
        for name, key in zip(header, map(normalize_name, header), strict=True)
    )


def read_all_rows(
    path: Path, count_known_columns: CountKnownColumns, roles: Mapping[str, str] = {}
) -> list[Row]:
    """Return the rows of the table at `path`, or of every table in an archive.

    `roles` is from `parse_column_roles`.
    """
    rename_columns = cache(partial(_apply_roles, roles=roles))
    file = InputFile(str(path), path, get_suffix(path.name))
    with TemporaryDirectory(prefix="cbtext-") as directory:
        is_archive = file.suffix in ARCHIVE_SUFFIXES
        members = extract_archive(file, Path(directory)) if is_archive else []
        files = [member for member in members if member.suffix in READERS] if is_archive else [file]
        rows = [
            row._replace(header=rename_columns(row.header))
            for _, table, suffix in files
            for row in read_rows(
                table,
                suffix if suffix in READERS else ".csv",
                lambda names: count_known_columns(rename_columns(tuple(names))),
                None,
            )
        ]
    for number, row in enumerate(rows, 1):
        if row.error:
            raise UnreadableError("unreadable", f"row {number}: {row.error}")
    if not rows:
        raise UnreadableError("empty", "it has no rows below its header")
    return rows


def read_auxiliary_table(path: Path, synonyms: Synonyms, required: Sequence[str]) -> pd.DataFrame:
    """Return a column of stripped strings, or None, for each role in `synonyms`."""

    @cache
    def locate_columns(header: tuple[str, ...]) -> dict[str, int]:
        indices = match_columns(header, synonyms)
        for role in required:
            if role not in indices:
                raise build_missing_column_error(role, header)
        return indices

    with wrap_read_errors(path):
        records = [
            dict.fromkeys(synonyms)
            | {
                role: (row.cells[n] or "").strip() or None
                for role, n in locate_columns(row.header).items()
            }
            for row in read_all_rows(path, lambda names: len(match_columns(names, synonyms)))
        ]
    return pd.DataFrame(records, dtype=object)


def parse_numbers(cells: pd.Series, source: object) -> pd.Series:
    """Parse `cells` as floats, with one decimal mark for the column; errors name `source`."""
    text = cells.astype("string").str.normalize("NFKC").str.replace("[−–]", "-", regex=True)
    text = text.str.replace(r"[\s%'’]", "", regex=True)
    text = text.mask(
        text.str.lower().isin(["", ".", "..", "-", "na", "n/a", "#n/a", "nan", "null"])
    )
    non_empty = text.dropna()
    matches = {
        decimal_mark: non_empty.str.fullmatch(
            rf"[-+]?(?:[1-9]\d{{0,2}}(?:[{group_mark}]\d{{3}})+|\d*)(?:[{decimal_mark}]\d*)?(?:[eE][-+]?\d+)?"
        )
        for decimal_mark, group_mark in (".,", ",.")
    }
    if matches["."].all() and matches[","].all() and non_empty.str.contains(",").any():
        example = non_empty[non_empty.str.contains(",")].iloc[0]
        raise UserError(
            f"{source}: {example} may be a decimal or thousands. Write it with a point."
        )
    if not matches["."].all() and not matches[","].all():
        invalid = non_empty[~max(matches.values(), key=sum)].iloc[0]
        raise UserError(
            f"{source}: '{invalid[:40]}' is not a number like the others in its column."
        )
    decimal_mark, group_mark = ".," if matches["."].all() else ",."
    normalized = text.str.replace(group_mark, "", regex=False).str.replace(
        decimal_mark, ".", regex=False
    )
    return pd.to_numeric(normalized, errors="coerce").astype(float)
