"""The header of a table whose index pandas saved: unnamed, or under several rows of names."""

import re
from collections.abc import Sequence

_UNNAMED = re.compile(r"|Unnamed: 0")
_DATE = re.compile(r"\d{4}-\d\d?-\d\d?|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d{4}-\d\d$")
MAX_HEADER_LEVELS = 3


def is_date(cell: str) -> bool:
    return bool(_DATE.match(cell))


def join_header_levels(rows: Sequence[Sequence[str]], index: int) -> list[str]:
    """Return the header `rows[index]`, with the names from above if it names only the index.

    yfinance writes such a header: a row of fields, a row of tickers, and then "Date".
    """
    header = list(rows[index])
    levels = [
        row for row in rows[max(index - MAX_HEADER_LEVELS, 0) : index] if row[1:] and all(row[1:])
    ]
    if any(header[1:]) or not levels:
        return header
    names = list(levels[0][1:])
    if len(set(names)) < len(names):
        names = ["_".join(parts) for parts in zip(*(row[1:] for row in levels), strict=False)]
    return [header[0], *names]


def has_unnamed_dates(header: Sequence[str], first_cells: Sequence[str]) -> bool:
    """Return whether the first column has no name, and `first_cells` of it are all dates."""
    cells = list(filter(None, first_cells))
    return bool(_UNNAMED.fullmatch(header[0]) and cells and all(map(is_date, cells)))
