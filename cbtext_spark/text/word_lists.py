"""Access to word lists in this package and in its dependencies."""

from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from cbtext_spark.errors import UserError


def read_data_file(name: str) -> str:
    return (files(__package__) / "data" / name).read_text(encoding="utf-8")


def parse_entries(text: str) -> list[str]:
    """Return the non-empty lines of `text`, without `#` comments."""
    return [entry for line in text.splitlines() if (entry := line.partition("#")[0].strip())]


def read_data_words(name: str) -> list[str]:
    return " ".join(parse_entries(read_data_file(name))).split()


def locate_package_file(package: str, path: str) -> Path:
    """Return `path` inside `package` without importing it, which would load spaCy or NLTK."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise UserError(f"The package {package} is missing. Run: pip install {package}")
    return Path(spec.origin).parent / path
