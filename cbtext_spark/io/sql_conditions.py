"""Translation of a user's SQL condition, which is quoted as in Spark SQL, for DuckDB."""

import re
from collections.abc import Collection

from cbtext_spark.io.columns import to_identifier

_TOKEN = re.compile(
    r"""
    (?P<like>\bI?LIKE\s*)?
    (?: '(?P<text>(?:[^'\\]|\\.|'')*)' | "(?P<quoted>(?:[^"\\]|\\.)*)" )
    | interval\ \d+\ \w+
    | `(?P<name>[^`]*)`
    | (?P<word>\w++)(?!\s*['(])
    """,
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
# What follows a column that is compared with a constant.
_COMPARISON = re.compile(
    r"""(?i)\s*(?:(?:[<>!=]+|(?:not\s+)?i?like\b)\s*(?:['"\d.+-]|true\b|false\b)"""
    r"|(?:not\s+)?(?:in|is|between)\b)"
)
# Any other backslash stays, as in the pattern '\d' or in LIKE 'a\_b'.
_ESCAPES = {"''": "'", "\\'": "'", '\\"': '"', "\\\\": "\\", "\\n": "\n", "\\t": "\t"}


def parse_condition(where: str | None, columns: Collection[str]) -> str:
    """Return `where` as one SQL expression, so that it cannot end the query that it is put in.

    `columns` need no quotes even if they are keywords, such as `window`. Backticks quote a name.
    Double quotes do so too if they enclose one of `columns`, and otherwise they enclose a text.
    """
    import duckdb

    def convert_token(match: re.Match[str]) -> str:
        rest = match.string[match.end() :]
        name = match["name"] or match["word"]
        if name:
            return quote_name(name) if match["name"] or name.lower() in columns else match[0]
        quoted = match["quoted"]
        if quoted is None and match["text"] is None:
            return match[0]
        like = match["like"] or ""
        if quoted and not like and (quoted.lower() in columns or _COMPARISON.match(rest)):
            return quote_name(to_identifier(quoted))  # if it is misspelt, DuckDB says so
        text = re.sub(r"''|\\.", lambda m: _ESCAPES.get(m[0], m[0]), match["text"] or quoted or "")
        needs_escape = like and "\\" in text and not re.match(r"(?i)\s*escape\b", rest)
        return like + quote_text(text) + (r" ESCAPE '\'" if needs_escape else "")

    return f"({duckdb.SQLExpression(_TOKEN.sub(convert_token, where or 'true'))})"


def list_mentioned_columns(where: str | None, columns: Collection[str]) -> list[str]:
    """Return those of `columns` that the condition `where` may refer to."""
    words = re.findall(r"\w+", (where or "").lower())
    quoted_names = map(to_identifier, re.findall(r'"([^"]*)"', where or ""))
    mentioned = {*words, *quoted_names}
    return [name for name in columns if name in mentioned]


def quote_text(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def quote_name(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
