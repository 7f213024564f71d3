"""Date parsing. An ambiguous date raises `DateError` and is never guessed."""

import datetime as dt
import re
from collections.abc import Iterable
from typing import Literal

from cbtext_spark.errors import UserError

Order = Literal["day_first", "month_first"]
EARLIEST_YEAR = 1900
LATEST_YEAR = 2099
_CENTURY_PIVOT = 50  # a two-digit year under this is in the 2000s
_MONTHS = """january february march april may june july august september october november
december""".split()
_MONTH_NUMBERS = {name[:n]: m for m, name in enumerate(_MONTHS, 1) for n in (3, len(name))} | {
    "sept": 9
}

_MONTH = rf"(?P<month>{'|'.join(sorted(_MONTH_NUMBERS, key=len, reverse=True))})\.?"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>\d{4})"
_ANY_YEAR = r"(?P<year>\d{4}|\d{2})"
_TIME = r"(?:(?:T|,? (?:at )?)\d{1,2}[:.h]?\d{2}.*|,? \d{1,2} ?[ap]m.*|Z|[+-]\d\d:\d\d)?"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
# Also Spark's pattern for the cells that can decide day or month first.
NUMERIC_DATE = r"(\d{1,2})[-/. ]+(\d{1,2})[-/. ]+(\d{4}|\d{2})(?![\d/])"


def _build_patterns(year: str) -> list[str]:
    return [
        rf"{_YEAR}[-/. ](?P<month>\d\d?)[-/. ]{_DAY}",
        rf"{_DAY}\.?(?: of)?[-/ ]?{_MONTH},?[-/ ]?{year}",
        rf"{_MONTH}[-/ ]?(?:\d\d?(?: ?[-–] ?| and ))??{_DAY}(?:, ?|[-/ ]){year}",
        rf"{_YEAR}[-/ ]{_MONTH}[-/ ]{_DAY}",
    ]


_COMPACT = rf"{_YEAR}(?P<month>\d\d)(?P<day>\d\d)"
# The first day of "26-27 January", "30 April-1 May" or "April 30-May 1".
_RANGE_START = r"(?:(?:\d\d?|\d\d? [a-z]{3,9}\.?|[a-z]{3,9}\.? \d\d?)(?: ?[-–/] ?| and ))??"
_CELL_PATTERNS = [
    re.compile(_WEEKDAY + _RANGE_START + pattern + _TIME, re.I)
    # A full year comes first: "May 26-27, 2021" is not 26 May 2027 at 20:21.
    for pattern in [*_build_patterns(_YEAR), *_build_patterns(_ANY_YEAR), _COMPACT + r"(?:\.0+)?"]
]
_NUMERIC_CELL = re.compile(_WEEKDAY + NUMERIC_DATE + _TIME, re.I)
_TEXT_PATTERNS = [re.compile(rf"(?<![^\W_]){p}(?!\d)", re.I) for p in _build_patterns(_YEAR)]
_NUMERIC_TEXT = re.compile(r"(?<![\d./-])(\d\d?)[-/.](\d\d?)[-/.](\d{4})(?!\d)")
# Seconds since 1970, until they could be yyyymmddhh; or milliseconds to nanoseconds.
_EPOCH_TIME = re.compile(
    r"([3-9][0-9]{8}|1[0-8][0-9]{8})(?:\.[0-9]+)?|((?:[3-9]|[12][0-9])[0-9]{8})(?:000){1,3}"
)
_NUMERIC_FILE_NAME = re.compile(r"(?<!\d)(\d\d)[-_.]?(\d\d)[-_.]?((?:19|20)\d\d)(?!\d)")
# The Fed adds a digit for a day's second speech.
_COMPACT_FILE_NAME = re.compile(rf"(?<!\d){_COMPACT}\d?(?!\d)")
_SHORT_FILE_NAME = re.compile(r"^(?:ecb\.)?(?:r|is|sp|mp|pr|mg|in)(\d\d)(\d\d)(\d\d)(?!\d)")


class DateError(ValueError):
    """An invalid or ambiguous date; the message gives the cause."""

    @property
    def is_ambiguous(self) -> bool:
        return _ORDER_HINT in str(self)


def _build_date(year: str, month: str, day: str) -> dt.date | None:
    full_year = int(year)
    if len(year) == 2:
        full_year += 2000 if full_year < _CENTURY_PIVOT else 1900
    try:
        date = dt.date(full_year, _MONTH_NUMBERS.get(month.casefold()) or int(month), int(day))
    except ValueError:
        return None
    return date if EARLIEST_YEAR <= date.year <= LATEST_YEAR else None


def _parse_both_orders(match: re.Match[str]) -> dict[Order, dt.date | None]:
    first, second, year = match.groups()
    return {
        "day_first": _build_date(year, second, first),
        "month_first": _build_date(year, first, second),
    }


def _parse_numeric(match: re.Match[str], order: Order | None) -> dt.date | None:
    candidates = _parse_both_orders(match)
    if order:
        return candidates[order]
    possible = set(filter(None, candidates.values()))
    if len(possible) > 1:
        raise DateError(f"{match[0]} can be read day first or month first; {_ORDER_HINT}")
    return next(iter(possible), None)


_ORDER_HINT = "add --set input.date_order=day_first, or month_first"


def infer_date_order(cells: Iterable[str], fallback: Order | None = None) -> Order | None:
    """Return whether `cells` are day first or month first, or `fallback` if none decides it."""
    evidence: dict[Order, str] = {}
    ambiguous = None
    for cell in sorted(cells):
        if match := _NUMERIC_CELL.fullmatch(" ".join(cell.split())):
            candidates = {order: day for order, day in _parse_both_orders(match).items() if day}
            if len(candidates) == 1:
                evidence.setdefault(next(iter(candidates)), cell)
            elif len(set(candidates.values())) == 2:
                ambiguous = ambiguous or cell
    if len(evidence) == 1:
        return next(iter(evidence))
    if evidence and not fallback:
        day_first = evidence["day_first"]
        month_first = evidence["month_first"]
        raise DateError(
            f"the dates mix day first ({day_first}) and month first ({month_first}). "
            f"Correct them, or {_ORDER_HINT}, to reject the others"
        )
    if ambiguous and not fallback:
        raise DateError(
            f"no date shows whether {ambiguous} is day first or month first; {_ORDER_HINT}"
        )
    return fallback


def parse_date(cell: str, order: Order | None = None) -> dt.date:
    """Parse `cell` as a date. A timestamp keeps its local date, whatever its time zone."""
    cell = " ".join(cell.split()).strip("'")
    date = None
    if match := _NUMERIC_CELL.fullmatch(cell):
        date = _parse_numeric(match, order)
    elif match := next(filter(None, (pattern.fullmatch(cell) for pattern in _CELL_PATTERNS)), None):
        date = _build_date(match["year"], match["month"], match["day"])
    elif re.fullmatch(r"[1-6][0-9]{4}([.,][0-9]+)?", cell):  # Excel's days, from 1927 on
        date = dt.date(1899, 12, 30) + dt.timedelta(int(cell[:5]))
    elif epoch := _EPOCH_TIME.fullmatch(cell):
        date = dt.date(1970, 1, 1) + dt.timedelta(seconds=int(epoch[1] or epoch[2]))
    if date is None:
        read_as = f" ({order.replace('_', ' ')})" if order else ""
        raise DateError(f"'{cell[:40]}' is not a date with a day, month and year{read_as}")
    return date


def find_dates(text: str, order: Order | None = None) -> list[dt.date]:
    """Return the complete dates in `text`, in order of appearance."""
    text = " ".join(text.split())
    matches = [
        (match.start(), _build_date(match["year"], match["month"], match["day"]))
        for pattern in _TEXT_PATTERNS
        for match in pattern.finditer(text)
    ]
    if not any(day for _, day in matches):
        matches = [(m.start(), _parse_numeric(m, order)) for m in _NUMERIC_TEXT.finditer(text)]
    return [day for _, day in sorted(matches, key=lambda pair: pair[0]) if day]


def find_date_end(text: str, is_final: bool = False) -> int | None:
    """Return the end of the first date in `text`; with `is_final`, of one that ends a line."""
    spaced = text.replace("\n", " ")
    ends = (match.end() for pattern in _TEXT_PATTERNS for match in pattern.finditer(spaced))
    return min(
        (e for e in ends if not is_final or text[e : e + 2].lstrip(".")[:1] in "\n"), default=None
    )


def find_date_in_name(name: str, order: Order | None = None) -> dt.date | None:
    if dates := find_dates(name.replace("_", "-"), order):
        return dates[0]
    match = _COMPACT_FILE_NAME.search(name) or _SHORT_FILE_NAME.search(name)
    if match and (date := _build_date(*match.groups())):
        return date
    match = _NUMERIC_FILE_NAME.search(name)
    return _parse_numeric(match, order) if match else None


def parse_month(option: str) -> str:
    """Return the month in a command-line `option` as YYYY-MM."""
    match = re.fullmatch(r"(\d{4})-(0?[1-9]|1[0-2])(-\d\d)?", option.strip())
    if not match:
        raise UserError(f"'{option}' is not a month. Write it as YYYY-MM.")
    return f"{match[1]}-{match[2]:0>2}"
