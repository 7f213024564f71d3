"""The user's files that list terms under names: themes, and the keywords of topics."""

import re
from collections.abc import Collection
from pathlib import Path

from cbtext_spark.errors import UserError
from cbtext_spark.io.auxiliary_tables import read_auxiliary_table, wrap_read_errors
from cbtext_spark.io.columns import to_identifier
from cbtext_spark.text.term_files import parse_term_lists, split_terms


def read_term_lists(path: Path, reserved_names: Collection[str] = ()) -> dict[str, list[str]]:
    """Return the terms under each name in `path`, which is TOML or a table."""
    if path.suffix.lower() == ".toml":
        with wrap_read_errors(path):
            rows = list(parse_term_lists(path.read_text(encoding="utf-8-sig")).items())
    else:
        columns = {
            "theme": "theme topic name category",
            "term": "term terms word words phrase keyword keywords",
        }
        table = read_auxiliary_table(path, columns, list(columns))
        table = table.assign(theme=table["theme"].ffill().fillna("")).dropna()
        rows = list(zip(table["theme"], map(split_terms, table["term"]), strict=True))
    lists: dict[str, list[str]] = {}
    for name, entries in rows:
        if to_identifier(name) in ("", *reserved_names):
            raise UserError(f"{path}: '{name}' cannot be the name of a theme or topic.")
        for entry in entries:
            if re.search(r"\d|(?<!\w\w)\*|\*\w|^[\W_]*$", entry):
                raise UserError(
                    f"{path}: '{entry}' must be words without digits, and * may only end a word."
                )
        lists.setdefault(to_identifier(name), []).extend(entries)
    return lists
