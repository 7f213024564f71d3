"""Rule-based entities (dates, amounts and percentages), and canonical entity names."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from cbtext_spark.text.banks import BankRegistry
from cbtext_spark.text.word_lists import parse_entries, read_data_file

PERSON = "person"
ORGANIZATION = "organization"
LOCATION = "place"
_MONTH = (
    r"(?:January|February|March|April|May|June|July|August|September|October|November|December"
    r"|(?:Jan|Feb|Aug|Sept?|Oct|Nov|Dec)\.)"
)
_DAY = r"(?:[12]\d|3[01]|0?[1-9])(?:st|nd|rd|th)?"
_YEAR = r"(?:1[89]|20)\d\d"
_NUMBER = r"(?:\d{1,9}(?:[.,]\d{1,9}){0,4}(?:[- ]\d/\d|/\d|\s?[¼½¾])?|[¼½¾])"
_RANGE = rf"(?:(?<!\w)[-−])?{_NUMBER}(?:(?:\sto\s|[-–]){_NUMBER})?"
_SCALE = r"(?:\s?(?:thousand|[mb]illion|trillion|[bmt]n))"
_RULES = re.compile(
    r"(?<![\w.,])(?=[-−\d¼½¾$€£¥A-Z])(?:"
    rf"(?P<percentage>{_RANGE}\s?(?:%|(?:per\s?cent(?:age\spoints?)?|basis\spoints?|bps?)\b))"
    rf"|(?P<amount>(?:(?:[A-Z]{{1,2}}\$|[$€£¥]|USD|EUR|GBP|JPY|CHF|CAD)\s?{_NUMBER}{_SCALE}?"
    rf"|{_NUMBER}{_SCALE}?\s(?:dollars?|euros?|pounds?|yen|francs?)|{_NUMBER}{_SCALE})(?!\w))"
    rf"|(?P<date>(?:{_YEAR}-\d\d-\d\d|{_DAY}\s{_MONTH}(?:,?\s{_YEAR})?|{_MONTH}\s(?:of\s)?{_YEAR}"
    rf"|{_MONTH}\s{_DAY}(?:,\s{_YEAR})?|Q[1-4]\s{_YEAR}|{_YEAR}s?)(?!\w|[.,]\d)))"
)


class Mention(NamedTuple):
    start: int
    end: int
    type: str


def find_quantities(text: str) -> Iterator[Mention]:
    for match in _RULES.finditer(text):
        yield Mention(*match.span(), str(match.lastgroup))


def _normalize_key(name: str) -> str:
    return name.casefold().replace(".", "").removeprefix("the ")


@cache
def _load_aliases() -> dict[str, str]:
    lines = (line.split("; ") for line in parse_entries(read_data_file("entity_aliases.txt")))
    return {_normalize_key(alias): names[0] for names in lines for alias in names}


def resolve_names(text: str, mentions: list[Mention], banks: BankRegistry) -> list[str]:
    """Return each mention's canonical name; a bare surname maps to its only full name in `text`."""
    names = []
    full_names = defaultdict(set)
    for start, end, entity_type in mentions:
        name = re.sub(r"['’]s?$", "", " ".join(text[start:end].split()))
        if entity_type == PERSON and len(parts := name.split()) > 1:
            full_names[parts[-1]].add(name := re.sub(r" [A-Z]\.?(?= )", "", name))
        elif entity_type in (ORGANIZATION, LOCATION):
            name = (
                entity_type == ORGANIZATION
                and banks.find_by_name(name)
                or _load_aliases().get(_normalize_key(name), name)
            )
        names.append(name)
    unambiguous = {
        surname: min(candidates)
        for surname, candidates in full_names.items()
        if len(candidates) == 1
    }
    return [
        unambiguous.get(n, n) if m.type == PERSON else n
        for n, m in zip(names, mentions, strict=True)
    ]
