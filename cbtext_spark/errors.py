"""The exception for errors that the user can correct."""

import os
import re
from collections.abc import Iterable
from difflib import get_close_matches

_MAX_LISTED_NAMES = 60
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


class UserError(Exception):
    """Bad input, settings or setup. The message names the cause and the fix."""

    exit_status = 2

    def __str__(self) -> str:
        return replace_control_characters(super().__str__())


class BusyError(UserError):
    """Another command is writing to the warehouse, so the same command may succeed later."""

    exit_status = 75  # EX_TEMPFAIL of sysexits.h


def describe_access_error(error: OSError) -> str:
    """Return the cause of `error`, with the user id, since a container's is seldom the host's."""
    return f"User id {os.getuid()} cannot use {error.filename}: {error.strerror}."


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
