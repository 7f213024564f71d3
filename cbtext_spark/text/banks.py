"""Canonical bank names, and detection of a bank in descriptions, URLs and file names."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import product

from cbtext_spark.text.word_lists import parse_entries, read_data_file

ECB = "European Central Bank"
FEDERAL_RESERVE = "Federal Reserve System"
_HOST = re.compile(
    r"(?i)(?:^|,? )(?:at|before|to|hosted by|organi[sz]ed by|on the occasion of) (?:the |an? |\d).*"
    r"|(?:^|, )(?:at|before|to|during|on|in|for) .*|,? (?:conducted|published) (?:by|in|on) .*"
)
_BYLINE = re.compile(r" by (?!video)| (?:with|of) (?=(?:Mr|Ms|Mrs|Dr|Sir|Prof\w*)\b)")
_GOVERNING_COUNCIL = re.compile(r"Governing Council of the (?:ECB|European Central Bank)")
_PROPER_NOUN = r"[A-Z][\w'’-]+(?: (?!Chair|Member|President|Governor)[A-Z][\w'’-]+){0,3}"
_ANY_BANK = re.compile(
    rf"\bof (?:the )?((?:[A-Z][\w'’-]+ ){{0,4}}(?:Bank|Monetary Authority|Monetary Agency)"
    rf"(?: of (?:the )?(?:Republic of )?{_PROPER_NOUN})?)"
)
_OFFICE_AT = re.compile(
    r"(, (?:(?!Bank\b|Monetary Authority|Reserve)[^,]){1,140}?)"
    r" at (?=the (?:Ban(?:k of|co de)|\w+ Reserve|\w+ Central))",
    re.IGNORECASE,
)
# Phrases in which a bank can only be the document's own.
_ISSUER = re.compile(
    r"\b([A-Z][A-Z ]{8,40}?),? (?:COMMUNICATION|PRESS RELEASE|MONTHLY|QUARTERLY|ANNUAL REVIEW)"
    r"|\bwelcome (?:all of )?you (?:all )?(?:here )?to the ([A-Z][\w ]{8,40})['’]s (?:news|press)"
    r"|^(?P<owner>Bank of \w+)['’]s .{0,200}?(?P=owner), "
    r"|\d{4}\. the ([A-Z][\w ]{8,40}), at\b"  # a byline whose justified line was extracted last
    r"|\b(?:[Ww]e|[Mm]y colleagues|[Oo]ur (?:work|role|mandate)) (?:here )?at (?:the )?([A-Z].{2,40})"
)
_GENERIC_NAMES = ("central bank", "national bank", "reserve bank", "monetary authority")
_MAX_NAME_WORDS = 10
_MIN_DOMINANT_MENTIONS = 3


def _normalize_key(name: str) -> str:
    unaccented = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", name))
    return " ".join(
        re.findall(r"[^\W_]+", unaccented.casefold().replace(".", "").replace("&", " and "))
    ).removeprefix("the ")


def get_bank_system(bank: str) -> str | None:
    """Return the system that `bank` belongs to, as the Board and the Reserve Banks do."""
    return FEDERAL_RESERVE if "Federal Reserve" in bank else None


def strip_host(description: str) -> str:
    """Return the part of "Speech by A, Governor of B, at the C conference" that describes A."""
    return _HOST.sub("", _BYLINE.split(description, 1)[-1])


class BankRegistry:
    def __init__(self, user_aliases: Iterable[tuple[str, str]] = ()) -> None:
        """`user_aliases` are (bank, alias) pairs, which take precedence over the built-in aliases."""
        self._names: dict[str, str] = {}
        self._countries: dict[str, str] = {}
        self._domains: dict[str, str] = {}
        self._generic_names: dict[str, str] = {}
        for line in parse_entries(read_data_file("banks.txt")):
            bank, *parts = (part.strip() for part in line.split("|"))
            names, countries, domains = (list(filter(None, part.split("; "))) for part in parts)
            self._names |= dict.fromkeys(map(_normalize_key, [bank, *names]), bank)
            self._countries |= dict.fromkeys(map(_normalize_key, countries), bank)
            self._domains |= dict.fromkeys(domains, bank)
        for country, bank in self._countries.items():
            for kind, form in product(_GENERIC_NAMES[:2], ("", "the ", "the republic of ")):
                if len(country) > 3:
                    self._generic_names[f"{kind} of {form}{country}"] = bank
        for bank, alias in user_aliases:
            self._names |= dict.fromkeys(
                [_normalize_key(alias), _normalize_key(bank)], self.canonicalize_name(bank)
            )

    @property
    def words(self) -> set[str]:
        names = [*self._names, *(country for country in self._countries if len(country) > 2)]
        return {word for name in names for word in name.split()}

    def find_by_name(self, name: str) -> str | None:
        """Return the bank with this name or alias; a country's name does not match."""
        return self._all_names.get(_normalize_key(name))

    def find_by_name_or_country(self, name: str) -> str | None:
        key = _normalize_key(name)
        key_without_parentheses = _normalize_key(re.sub(r"\s*\([^)]*\)", "", name))
        return (
            self._all_names.get(key)
            or self._countries.get(key)
            or self._names.get(key_without_parentheses)
        )

    def canonicalize_name(self, name: str) -> str:
        """Return the canonical name of `name`.

        An unlisted name is kept without a leading "The", and capitalized if it is plain words in one case.
        """
        if bank := self.find_by_name_or_country(name):
            return bank
        words = re.sub(r"(?i)^the ", "", " ".join(name.split())).split()
        if len(words) > 1 and "".join(words).isalpha() and (name.islower() or name.isupper()):
            words = [word.capitalize() for word in words]
        return " ".join(w.lower() if w.lower() in ("of", "the", "and") else w for w in words)

    @cached_property
    def _all_names(self) -> dict[str, str]:
        return self._generic_names | self._names

    @cached_property
    def _first_words(self) -> set[str]:
        return {name.partition(" ")[0] for name in self._all_names}

    def find_mention(self, text: str) -> str | None:
        """Return the first bank that `text` names, matching the longest name."""
        return next(self._list_mentions(text), None)

    def find_dominant_mention(self, text: str) -> str | None:
        """Return the national bank that `text` names often, and far more than all others together."""
        counts = Counter(bank for bank in self._list_mentions(text) if bank != ECB)
        for bank, count in counts.most_common(1):
            if count >= max(_MIN_DOMINANT_MENTIONS, 0.75 * counts.total()):
                return bank
        return None

    def _list_mentions(self, text: str) -> Iterator[str]:
        words = _normalize_key(text).split()
        for start in (n for n, word in enumerate(words) if word in self._first_words):
            for end in range(min(start + _MAX_NAME_WORDS, len(words)), start, -1):
                bank = self._all_names.get(" ".join(words[start:end]))
                # "Federal Reserve Bank of Nowhere" is not the Board.
                if bank and words[end : end + 2] != ["bank", "of"]:
                    yield bank
                    break

    def find_affiliation(self, description: str) -> str | None:
        """Return B, never the host C, from "Speech by A, Governor of B, at the C conference"."""
        # In "Deputy Governor for Markets at the Bank of England", "at" introduces no host.
        description = _OFFICE_AT.sub(r"\1 of ", description)
        affiliation = strip_host(description)
        without_council = _GOVERNING_COUNCIL.sub("", affiliation)
        if bank := self.find_mention(without_council):
            return bank
        unknown = _ANY_BANK.search(without_council)
        if unknown and " " in unknown[1] and unknown[1].lower() not in _GENERIC_NAMES:
            return unknown[1]
        return self.find_mention(affiliation)

    def find_issuer(self, opening: str) -> str | None:
        """Return the bank that `opening` names as its source, or that its author speaks for."""
        for match in _ISSUER.finditer(" ".join(opening.split())):
            words = "".join(filter(None, match.groups())).split()
            names = (" ".join(words[:end]) for end in range(len(words), 0, -1))
            if bank := next(filter(None, map(self.find_by_name, names)), None):
                return bank
        return None

    def find_by_url(self, text: str) -> str | None:
        for host in re.findall(r"(?:https?://|www\.)([\w.-]+\w)", text.lower()):
            for domain, bank in self._domains.items():
                if host == domain or host.endswith(f".{domain}"):
                    return bank
        return None

    def find_by_path(self, parts: list[str]) -> str | None:
        """Return the bank in the file name, or else in the nearest directory name."""
        for part in reversed(parts):
            spaced = re.sub(r"(?i)(?<=fomc)|[._]|(?<=\D)(?=\d)|(?<=\d)(?=\D)", " ", part)
            if bank := self.find_mention(spaced):
                return bank
        return None
