"""The built-in themes and the user's."""

import re
from pathlib import Path

from cbtext_spark.errors import UserError
from cbtext_spark.io.auxiliary_tables import read_auxiliary_table, wrap_read_errors
from cbtext_spark.io.columns import to_identifier
from cbtext_spark.text.term_files import parse_term_lists, split_terms
from cbtext_spark.text.word_lists import read_data_file

THEMES_FILE = "themes.toml"
WHOLE_DOCUMENT = "all"
_MAX_THEMES = 200


def load_themes(path: Path | None) -> dict[str, list[str]]:
    """Return each theme's entries. A theme in `path` is added, or replaces the one of its name."""
    themes = parse_term_lists(read_data_file(THEMES_FILE)) | (_read_themes(path) if path else {})
    if len(themes) > _MAX_THEMES:
        raise UserError(f"{path}: there can be at most {_MAX_THEMES} themes.")
    return {name: entries for name, entries in themes.items() if entries}


def _read_themes(path: Path) -> dict[str, list[str]]:
    if path.suffix.lower() == ".toml":
        with wrap_read_errors(path):
            rows = list(parse_term_lists(path.read_text(encoding="utf-8-sig")).items())
    else:
        columns = {"theme": "theme name category", "term": "term terms word words phrase keyword"}
        table = read_auxiliary_table(path, columns, list(columns))
        table = table.assign(theme=table["theme"].ffill().fillna("")).dropna()
        rows = list(zip(table["theme"], map(split_terms, table["term"]), strict=True))
    themes: dict[str, list[str]] = {}
    for name, entries in rows:
        if to_identifier(name) in ("", WHOLE_DOCUMENT):
            raise UserError(f"{path}: '{name}' cannot be the name of a theme.")
        for entry in entries:
            if re.search(r"\d|(?<!\w\w)\*|\*\w|^[\W_]*$", entry):
                raise UserError(
                    f"{path}: '{entry}' must be words without digits, and * may only end a word."
                )
        themes.setdefault(to_identifier(name), []).extend(entries)
    return themes
