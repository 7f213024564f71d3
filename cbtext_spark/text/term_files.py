"""TOML files that list terms under names: themes, seed terms and sentence rules."""

import re
import tomllib
from typing import Any


def split_terms(value: Any) -> list[str]:
    """Return the terms of a TOML list, or of a string that commas separate."""
    if isinstance(value, dict):
        raise ValueError("a name takes a list of terms, not a table")
    terms = map(str, value) if isinstance(value, list) else re.split("[,;]", str(value))
    return [term.strip() for term in terms if term.strip()]


def parse_term_lists(text: str) -> dict[str, list[str]]:
    return {name: split_terms(value) for name, value in tomllib.loads(text).items()}
