"""One name for each speaker, across offices, accents, initials and letter case."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from difflib import SequenceMatcher
from functools import cache
from typing import NamedTuple

from cbtext_spark.text.word_lists import parse_entries, read_data_file

_OFFICE = (
    r"(?:the|vice|deputy|acting|former|first|senior|executive|chair(?:man|woman|person)?|governor|"
    r"president|director|chief|economist|member|mr|mrs|ms|miss|dr|prof|professor|sir|dame|lord|hon|"
    r"pro tempore|for supervision|board|fed|federal reserve|ecb|by|speech|remarks|and|"
    r"of the financial stability board|shri|smt|encik|datuk|dato'?|dpm)"
)
_LEADING_OFFICES = re.compile(rf"(?i)^(?:{_OFFICE}(?:\.\s*|[\s-]+))+")
_TRAILING_OFFICE = re.compile(
    rf"(?i)\s*(?:\(.*|,\s*(?:{_OFFICE}|jr|sr|ii|iii|phd|head|assistant|associate|general)\b.*|"
    r"\s(?:jr|sr|ii|iii)\.?$)"
)
_PLACEHOLDER = re.compile(
    r"(?i)unknown(?: speaker| author)?|anonymous|unspecified|not (?:available|specified)|n\.a\.|\W+"
)
_MAX_YEAR_GAP = 4  # between two spellings of one person
_SEVERAL = re.compile(r"(?i),|;|&|\||\band\b|\bof\b")
_UNDECOMPOSED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe", "ð": "d", "þ": "th"}
)
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "AE", "Ö": "OE", "Ü": "UE"})


class Name(NamedTuple):
    """A name's lower-case words without accents."""

    given: tuple[str, ...]
    surname: str

    def is_abbreviation_of(self, other: Name) -> bool:
        """Return whether the given names are, in order, among those of `other` or their initials."""
        remaining = iter(other.given)
        starts_alike = not (self.given and other.given) or (
            self.given[0] in other.given or _is_same_word(self.given[0], other.given[0])
        )
        return (
            self.surname == other.surname
            and starts_alike
            and all(any(_is_same_word(word, full) for full in remaining) for word in self.given)
        )


def _is_same_word(word: str, full_word: str) -> bool:
    return word in (full_word, full_word[0])


def strip_offices(speaker: str) -> str:
    """Return `speaker` without offices and honorifics, and with the surname last."""
    name = _TRAILING_OFFICE.sub("", _LEADING_OFFICES.sub("", " ".join(speaker.split())))
    if "|" in speaker:  # several authors
        return speaker
    name = re.sub(r"^([^\s,]+), ([^,]+)$", r"\2 \1", name.rstrip(","))
    is_name = len(name) > 1 and not _LEADING_OFFICES.fullmatch(f"{name} ")
    return name if is_name else speaker


def parse_name(speaker: str) -> Name:
    name = strip_offices(speaker)
    decomposed = unicodedata.normalize("NFKD", name.casefold().translate(_UNDECOMPOSED))
    words = re.findall(r"[^\W_]+", "".join(c for c in decomposed if not unicodedata.combining(c)))
    if _SEVERAL.search(name) or not words:  # not one person's name
        return Name((), " ".join(words))
    return Name(tuple(words[:-1]), words[-1])


def is_placeholder(speaker: str) -> bool:
    """Return whether `speaker` only says that the source knows no name."""
    return bool(_PLACEHOLDER.fullmatch(speaker))


@cache
def _load_short_forms() -> list[set[str]]:
    return [set(line.split()) for line in parse_entries(read_data_file("given_names.txt"))]


def _list_initials(name: Name) -> str:
    """Return the letters of given names such as "E.A.J." or "TT", or none if one is spelled out."""
    is_spelled_out = any(len(word) > 1 and set(word) & set("aeiou") for word in name.given)
    return "" if is_spelled_out else "".join(name.given)


def _is_variant(name: Name, other: Name, year_gap: int) -> bool:
    """Return whether two names of one surname and bank, `year_gap` years apart, are one person's."""
    if not (name.given and other.given) or year_gap > _MAX_YEAR_GAP:
        return False
    if initials := _list_initials(name):
        other_initials = _list_initials(other) or "".join(word[0] for word in other.given)
        if initials.startswith(other_initials) or other_initials.startswith(initials):
            return True
        return year_gap <= 0 and other_initials in initials  # one who goes by a middle name
    if "".join(name.given) == "".join(other.given):
        return True
    if len({words[1][0] for words in (name.given, other.given) if words[1:]}) > 1:
        return False
    first_names = {name.given[0], other.given[0]}
    is_misspelled = SequenceMatcher(None, name.given[0], other.given[0]).ratio() >= 0.8
    is_short_form = any(first_names <= forms for forms in _load_short_forms())
    return is_short_form or is_misspelled and year_gap <= 0


def _join_variants(careers: Mapping[tuple[str, Name], set[int]]) -> dict[tuple[str, Name], Name]:
    """Return the name that stands for each bank and name in `careers`, which has their years."""
    persons: dict[tuple[str, str], list[list[Name]]] = defaultdict(list)
    joined = {}
    for bank, name in sorted(careers, key=lambda key: (bool(_list_initials(key[1])), key)):
        years = careers[bank, name]
        candidates = []
        for person in persons[bank, name.surname]:
            known_years = set().union(*(careers[bank, other] for other in person))
            gap = max(min(years) - max(known_years), min(known_years) - max(years))
            if any(_is_variant(name, other, gap) for other in person):
                candidates.append(person)
        if len(candidates) != 1:
            candidates = [[]]
            persons[bank, name.surname] += candidates
        candidates[0].append(name)
        joined[bank, name] = candidates[0][0]
    return joined


def unify_speakers(
    uses: Iterable[tuple[str, str, int]], aliases: Mapping[str, str]
) -> dict[tuple[str, str], str]:
    """Return the one name for each bank and speaker in `uses`, which also have a year.

    `aliases` maps spellings to names. A shorter name joins a longer one if only one person fits.
    A surname alone, initials or a short form join only a person at the same bank.
    """
    years = defaultdict(list)
    for bank, speaker, year in uses:
        years[bank, speaker].append(year)
    counts = {pair: len(pair_years) for pair, pair_years in years.items()}
    alias_names = {parse_name(alias): name for alias, name in aliases.items()}
    names = {pair: parse_name(pair[1]) for pair in counts}
    by_transliteration = {
        parse_name(spelling): name
        for (_, speaker), name in names.items()
        if (spelling := speaker.translate(_UMLAUTS)) != speaker
    }
    names = {
        pair: n if n in alias_names else by_transliteration.get(n, n) for pair, n in names.items()
    }
    names = {
        pair: parse_name(alias_names[n]) if n in alias_names else n for pair, n in names.items()
    }
    banks_by_name: dict[str, dict[Name, set[str]]] = defaultdict(lambda: defaultdict(set))
    for (bank, _), name in names.items():
        banks_by_name[name.surname][name].add(bank)

    def find_full_name(bank: str, name: Name) -> Name:
        has_given_name = any(len(word) > 1 for word in name.given)
        candidates = [
            other
            for other, banks in banks_by_name[name.surname].items()
            if name.is_abbreviation_of(other) and (has_given_name or bank in banks)
        ]
        longest = [
            a for a in candidates if not any(a != b and a.is_abbreviation_of(b) for b in candidates)
        ]
        return longest[0] if len(longest) == 1 else name

    full_names = {pair: find_full_name(pair[0], name) for pair, name in names.items()}
    careers: dict[tuple[str, Name], set[int]] = defaultdict(set)
    for pair, name in full_names.items():
        careers[pair[0], name].update(years[pair])
    variants = _join_variants(careers)
    full_names = {pair: variants[pair[0], name] for pair, name in full_names.items()}
    spellings: dict[Name, Counter[str]] = defaultdict(Counter)
    for pair, count in counts.items():
        spellings[full_names[pair]][
            alias_names.get(parse_name(pair[1])) or strip_offices(pair[1])
        ] += count

    def select_spelling(options: Counter[str]) -> str:
        def rank_spelling(spelling: str) -> tuple[object, ...]:
            has_given_name = any(len(word) > 1 for word in parse_name(spelling).given)
            is_mixed_case = not (spelling.isupper() or spelling.islower())
            preferences = spelling in aliases.values(), has_given_name, is_mixed_case
            return *preferences, not spelling.isascii(), options[spelling], spelling

        return max(options, key=rank_spelling)

    selected = {person: select_spelling(options) for person, options in spellings.items()}
    return {pair: selected[person] for pair, person in full_names.items()}
