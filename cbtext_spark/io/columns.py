"""Matching of column names to roles, independent of spelling."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

from cbtext_spark.io.limits import UnreadableError

Synonyms = Mapping[str, str]

# The names of each role are in order of precedence.
DOCUMENT_COLUMNS: Synonyms = {
    "text": "text contents content fulltext speechtext body transcript rawtext speech statement "
    "minutes remarks document article",
    "date": "date speechdate publicationdate releasedate datepublished published publishedat "
    "publisheddate publishedon publishdate pubdate eventdate meetingdate datechanged datetime timestamp day",
    "bank": "bank centralbank bankname institution cb organization organisation",
    "country": "country countryname",
    "speaker": "speaker speakers author authorname authors speakername presenter",
    "title": "title headline speechtitle",
    "kind": "kind type doctype documenttype",
    "description": "description subtitle shortinfo",
    "url": "url href link sourceurl pageurl pdfurl",
    "id": "id docid speechid reference index",
    "file": "file filename localpath filepath path",
}


def normalize_name(name: object) -> str:
    return re.sub(r"[\W_]+", "", str(name).casefold())


def to_identifier(name: object) -> str:
    """Return `name` in lower case, with underscores between its words."""
    return "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", str(name)).lower()))


def match_columns(
    names: Iterable[object], synonyms: Synonyms, overrides: Mapping[Any, str] | None = None
) -> dict[str, int]:
    """Return the column index of each role. Names in `overrides` take precedence over `synonyms`."""
    normalized = [normalize_name(name) for name in names]
    override_names = {role: normalize_name(name) for role, name in (overrides or {}).items()}
    indices = {
        role: normalized.index(name) for role, name in override_names.items() if name in normalized
    }
    for role, candidates in synonyms.items():
        available = [
            n
            for n in candidates.split()
            if n in normalized and normalized.index(n) not in indices.values()
        ]
        if available and role not in indices:
            indices[role] = normalized.index(available[0])
    for role, index in indices.items():
        if normalized.count(normalized[index]) > 1:
            reason = f"two columns are named '{normalized[index]}'; keep one for the {role}"
            raise UnreadableError("unreadable", reason)
    return indices


def build_missing_column_error(
    role: str, names: Iterable[object], hint: str = ""
) -> UnreadableError:
    column_names = ", ".join(str(name)[:30] for name in list(names)[:15])
    return UnreadableError(
        f"no_{role}_column", f"it has no {role} column (found: {column_names}){hint}"
    )


def normalize_kind(kind: str) -> str:
    name = to_identifier(kind)
    singular = {"speeches": "speech", "statements": "statement", "minute": "minutes"}
    return (singular | {"account": "minutes", "accounts": "minutes"}).get(name, name)
