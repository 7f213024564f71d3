"""The exception for errors that the user can correct."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

_MAX_LISTED_NAMES = 60
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


class UserError(Exception):
    """Bad input, settings or setup. The message names the cause and the fix."""

    def __str__(self) -> str:
        return replace_control_characters(super().__str__())


def replace_control_characters(text: str) -> str:
    """Return `text` with a space for each run of characters that a terminal would interpret."""
    return _CONTROL_CHARACTERS.sub(" ", text)


def suggest_name(name: str, known_names: Iterable[str]) -> str:
    """Return a sentence that suggests the entry of `known_names` nearest to `name`, or lists them."""
    names = sorted(known_names)
    nearest = get_close_matches(name, names, n=1)
    if nearest:
        return f"Did you mean '{nearest[0]}'?"
    return f"Known: {', '.join(names[:_MAX_LISTED_NAMES])}{', ...' * (len(names) > _MAX_LISTED_NAMES) or '.'}"
