"""The built-in themes and the user's."""

from pathlib import Path

from cbtext_spark.errors import UserError
from cbtext_spark.io.term_lists import read_term_lists
from cbtext_spark.text.term_files import parse_term_lists
from cbtext_spark.text.word_lists import read_data_file

THEMES_FILE = "themes.toml"
WHOLE_DOCUMENT = "all"
_MAX_THEMES = 200


def load_themes(path: Path | None) -> dict[str, list[str]]:
    """Return each theme's entries. A theme in `path` is added, or replaces the one of its name."""
    themes = parse_term_lists(read_data_file(THEMES_FILE)) | (
        read_term_lists(path, [WHOLE_DOCUMENT]) if path else {}
    )
    if len(themes) > _MAX_THEMES:
        raise UserError(f"{path}: there can be at most {_MAX_THEMES} themes.")
    return {name: entries for name, entries in themes.items() if entries}
