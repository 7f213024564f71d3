"""Policy rates and macro series: long or wide tables, and FRED, ECB and BIS downloads."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from cbtext_spark.errors import UserError
from cbtext_spark.io.auxiliary_tables import parse_numbers, read_all_rows, wrap_read_errors
from cbtext_spark.io.columns import build_missing_column_error, match_columns, normalize_name
from cbtext_spark.io.limits import UnreadableError
from cbtext_spark.text.banks import ECB, BankRegistry
from cbtext_spark.text.dates import Order, infer_date_order, parse_date

RATE = "rate"
INFLATION = "inflation"  # in percent, over twelve months
GDP_GROWTH = "gdp_growth"  # in percent, over twelve months
SERIES = {
    RATE: "rate policyrate interestrate",
    "cpi": "cpi hicp consumerprices",
    "industrial_production": "industrialproduction ip",
    "real_gdp": "realgdp gdp",
    INFLATION: "inflation inflationrate",
    GDP_GROWTH: "gdpgrowth realgdpgrowth",
}
_COLUMNS = {
    "date": "date observationdate datechanged timeperiod timeperiodtimeperiodorrange "
    "timeperiodperiod period month quarter",
    "year": "year",
    "day": "day",
    "frequency": "freq frequency freqfrequency",
    "key": "key serieskey",
    "bank": "bank centralbank country refarea refareareferencearea",
    "series": "series variable indicator",
    "value": "value obsvalue obsvalueobservationvalue obsvaluevalue",
    **SERIES,
}
COLUMNS_HINT = "; name it with --columns {0}=NAME"
# Series codes in a download's header.
_CODES = {
    r"^DFEDTAR[UL]?$": ("Fed", RATE),
    r"^GDPC1$": ("Fed", "real_gdp"),
    r"^CPIAU(CSL|CNS)$": ("Fed", "cpi"),
    r"^CPIAU(CSL|CNS)_PC1$": ("Fed", INFLATION),
    r"^GDPC1_PC1$": ("Fed", GDP_GROWTH),
    r"\bMNA\.Q\.Y\.(I\d+|U2)\.W2\.S1\.S1\.B\.B1GQ\.[\w.]+\.EUR\.LR\.N\b": (ECB, "real_gdp"),
    r"\b(ICP|HICP)\.M\.U2\.N\.000000\.\w+\.ANR\b": (ECB, INFLATION),
    r"^INDPRO$": ("Fed", "industrial_production"),
    r"^ECB(MRRFR|DFR)$|\bFM\.[BD]\.U2\.EUR\.4F\.KR\.\w+\.LEV\b": (ECB, RATE),
    r"^CLVMNACSCAB1GQEA\d+$": (ECB, "real_gdp"),
    r"^CP0000EZ\d+M086NEST$|\b(ICP|HICP)\.M\.U2\.N\.000000\.\w+\.INX\b": (ECB, "cpi"),
}
# FRED's suffixes for a transformed series, and the ECB's for a rate of change.
_TRANSFORMED = re.compile(r"_(PC1|PCH|PCA|CH1|CHG|CCH|CCA|LOG)$|\.(ANR|MOR|GY|G1)\)?$")
_EFFECTIVE_RATE = re.compile(r"^(FEDFUNDS|DFF|EFFR|FF|SOFR|IUDSOIA)$|\bEONIA\b|\bEST\.B\.")
_FIXED_RATE_TENDERS = r"MRR_?FR"
_VARIABLE_RATE_ERA = ("2000-06-28", "2008-10-14")  # the fixed-rate series has no value then


class FileOptions(NamedTuple):
    """How the user's tables are read. `roles` is from `parse_column_roles`."""

    order: Order | None = None
    roles: Mapping[str, str] = {}


def read_series(
    argument: str, banks: BankRegistry, default: str | None, options: FileOptions
) -> pd.DataFrame:
    """Return `bank`, `series`, `date` and `value` from FILE, BANK=FILE or BANK:SERIES=FILE."""
    prefix, path = split_argument(argument)
    bank, _, series = prefix.partition(":")

    def count_known_columns(names: Sequence[str]) -> int:
        return len(match_columns(names, _COLUMNS)) + sum(
            bool(_identify_series(n, banks)) for n in names
        )

    with wrap_read_errors(path):
        sheets = [
            (header, pd.DataFrame([row.cells for row in rows], dtype=object))
            for header, rows in groupby(
                read_all_rows(path, count_known_columns, options.roles), lambda row: row.header
            )
        ]
        dated = [sheet for sheet in sheets if _find_date_column(sheet[0]) is not None]
        if not dated:
            raise build_missing_column_error("date", sheets[0][0], COLUMNS_HINT.format("date"))
        parts = [part for sheet in dated for part in _split_series(*sheet, banks)]
        rows = pd.concat(parts, ignore_index=True)
        rows = parse_date_column(rows, options.order)
    rows["value"] = parse_numbers(rows["value"], path)
    rows["bank"] = rows["bank"].where(rows["bank"].notna() & (not bank), bank or None)
    is_change = rows["series"].isin([INFLATION, GDP_GROWTH])  # whatever series the argument names
    is_named = rows["series"].notna() & (not series) | is_change
    rows["series"] = rows["series"].where(is_named, series or default)
    if rows[["bank", "series"]].isna().any(axis=None):
        form = (
            "BANK=FILE"
            if default
            else f"BANK:SERIES=FILE, with one of {', '.join(list(SERIES)[1:])}"
        )
        raise UserError(f"{path} does not say whose series it holds. Pass it as {form}.")
    names = {known: name for name, synonyms in SERIES.items() for known in synonyms.split()}
    rows["series"] = rows["series"].map(lambda name: names.get(normalize_name(name), name))
    rows["bank"] = rows["bank"].map(
        {b: banks.canonicalize_name(b.rpartition(":")[2]) for b in rows["bank"].unique()}
    )
    if (rows := rows.dropna(subset="value")).empty:
        raise UserError(f"{path} has dates, but no values.")
    is_daily = rows["frequency"].astype("string").str.match("[DB]", na=False)
    has_daily = is_daily.groupby([rows["bank"], rows["series"]]).transform("any")
    rows = rows[is_daily | ~has_daily].drop_duplicates(["bank", "series", "date", "value"])
    if len(conflicts := rows[rows.duplicated(["bank", "series", "date"])]):
        first = conflicts.iloc[0]
        raise UserError(
            f"{path} has two values of {first['series']} for {first['bank']} on {first['date']:%Y-%m-%d}."
        )
    return rows


def parse_date_column(rows: pd.DataFrame, order: Order | None) -> pd.DataFrame:
    """Return the `rows` that have a `date`, parsed; a month or quarter becomes its first day."""
    rows = rows[rows["date"].str.contains(r"\d", na=False)]  # drops additional header rows
    order = infer_date_order(cells := rows["date"].unique(), order)
    dates = {cell: _parse_period(cell, order) for cell in cells}
    return rows.assign(date=pd.to_datetime(rows["date"].map(dates)))


def split_argument(argument: str) -> tuple[str, Path]:
    """Return the prefix, or an empty string, and the path in PREFIX=FILE or FILE."""
    prefix, _, name = ("", "", argument) if Path(argument).exists() else argument.rpartition("=")
    return prefix, Path(name)


def _identify_series(name: str, banks: BankRegistry) -> tuple[str, str | None] | None:
    bank = banks.find_by_name_or_country(name) if name else None
    return _identify_code(name) or ((bank, None) if bank else None)


def _identify_code(name: str) -> tuple[str, str] | None:
    return next((identity for code, identity in _CODES.items() if re.search(code, name)), None)


def _find_date_column(header: tuple[str, ...]) -> int | None:
    """Return the index of the date column; in BIS files its header cell is empty."""
    return match_columns(header, _COLUMNS).get("date", None if header[0] else 0)


def _split_series(
    header: tuple[str, ...], cells: pd.DataFrame, banks: BankRegistry
) -> Iterator[pd.DataFrame]:
    indices = match_columns(header, _COLUMNS)
    date = _find_date_column(header)
    dates = cells[date]
    if "year" in indices and not dates.str.contains(r"\d{4}", na=False).any():
        day = "-" + cells[indices["day"]] if "day" in indices else ""
        is_quarter = normalize_name(header[indices["date"]]) == "quarter"
        periods = "Q" + dates.str.extract(r"(\d)")[0] if is_quarter else dates
        dates = cells[indices["year"]].ffill() + "-" + periods + day
    column = {
        role: cells[indices[role]].str.strip() if role in indices else None
        for role in ("bank", "series", "frequency", "key")
    }
    value_columns: dict[int, tuple[str | None, str | None]] = {
        n: (None, role if role in SERIES else None)
        for role, n in indices.items()
        if role in ("value", *SERIES)
    }
    others = [
        n
        for n, name in enumerate(header)
        if n != date and n not in indices.values() and name and not match_columns([name], _COLUMNS)
    ]
    if {"DFEDTARL", "DFEDTARU"} <= set(header):  # the range's midpoint
        lower, upper = (header.index(name) for name in ("DFEDTARL", "DFEDTARU"))
        midpoints = (
            parse_numbers(cells[lower], "DFEDTARL") + parse_numbers(cells[upper], "DFEDTARU")
        ) / 2
        cells[upper] = midpoints.astype("string")
        others = [n for n in others if n != lower]
    if not value_columns:
        value_columns = {
            n: identity for n in others if (identity := _identify_series(header[n], banks))
        }
    if not value_columns and len(others) == 1:
        value_columns = {others[0]: (None, None)}
    if not value_columns:
        raise build_missing_column_error("value", header, COLUMNS_HINT.format("value"))
    for index, (bank, series) in value_columns.items():
        part = pd.DataFrame(
            {"date": dates, "value": cells[index], "frequency": column["frequency"]}
        )
        codes = pd.Series(header[index], cells.index) if column["key"] is None else column["key"]
        for code, rows in part.groupby(codes.fillna("")):
            known_bank, known_series = _identify_code(code) or (None, None)
            _refuse_unusable_code(code, known_series)
            gap = _VARIABLE_RATE_ERA if re.search(_FIXED_RATE_TENDERS, code) else (None, None)
            yield rows.assign(
                bank=bank or known_bank or column["bank"],
                series=series or known_series or column["series"],
                gap_from=gap[0],
                gap_to=gap[1],
            )


def _refuse_unusable_code(code: str, series: str | None) -> None:
    if _EFFECTIVE_RATE.search(code):
        reason = f"{code} is a market rate, which moves without a decision; use the target rate"
        raise UnreadableError("unreadable", f"{reason}, such as DFEDTAR and DFEDTARU")
    if _TRANSFORMED.search(code) and series is None:
        raise UnreadableError("unreadable", f"{code} is a transformed series; download its level")


def _parse_period(cell: str, order: Order | None) -> object:
    cell = cell.strip()
    cell = re.sub(r"(?i)^(?:Q([1-4])|([1-4])Q)[-/ ]?(\d{4})$", r"\3Q\1\2", cell)
    if quarter := re.fullmatch(r"(?i)(\d{4})[-/:. ]?Q([1-4])", cell):
        cell = f"{quarter[1]}-{3 * int(quarter[2]) - 2}-01"
    elif month := re.fullmatch(r"(?i)(\d{4})(?:[-/]|M(?=\d)|(?=[a-z]))(\d\d?|[a-z]{3,9})", cell):
        cell = f"{month[1]}-{month[2]}-01"
    elif re.fullmatch(r"(?i)[a-z]+[- ]\d{4}", cell):
        cell = f"1 {cell}"
    # A rate history may start before 1900, which is earlier than any document.
    early_year = re.search(r"(?<!\d)1[678]\d\d(?!\d)", cell)
    if not early_year:
        return parse_date(cell, order)
    return parse_date(cell.replace(early_year[0], "2000"), order).replace(year=int(early_year[0]))
