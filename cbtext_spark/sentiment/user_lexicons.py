"""Lexicons from user files: words and phrases with weights or categories, or word pairs."""

import math
import re
from pathlib import Path

import pandas as pd

from cbtext_spark.errors import UserError
from cbtext_spark.io.auxiliary_tables import parse_numbers, read_auxiliary_table
from cbtext_spark.io.columns import normalize_name
from cbtext_spark.text.matcher import Lexicon
from cbtext_spark.text.words import parse_phrases

_SIGNS = {"positive": 1.0, "hawkish": 1.0, "negative": -1.0, "dovish": -1.0}
_MODIFIERS = {"hawkishmodifier": 1.0, "dovishmodifier": -1.0}
_TOTALS = {"total", "totals", "grandtotal", "sum"}
_COLUMNS = {
    "word": "word words term phrase entry",
    "category": "category sentiment polarity tone type label",
    "weight": "weight score value",
    **{category: category for category in ("negative", "positive", "uncertainty")},
}


def load_user_lexicon(path: Path, negation_window: int) -> Lexicon:
    rows = read_word_rows(path)
    category = rows["category"].map(lambda name: normalize_name(name or ""))
    if category.isin(_MODIFIERS).any():
        entries = _build_modifier_pairs(rows["word"], category)
    else:
        stated_weights = parse_numbers(rows["weight"], path)
        sign = category.map(_SIGNS)
        for side in ("positive", "negative"):  # a column for each side, which marks its words
            sign = sign.mask(rows[side].notna() & ~rows[side].isin(["0", "0.0"]), _SIGNS[side])
        weights = (stated_weights.abs() * sign).fillna(stated_weights).fillna(sign)
        if weights.isna().all():
            if category.nunique() > 1:
                raise UserError(
                    f"{path} has several categories, but no positive or negative one. Add a `weight` column."
                )
            weights[:] = 1.0
        unweighted = rows["word"][weights.isna() & (category == "")].tolist()
        if unweighted and stated_weights.notna().any():
            raise UserError(
                f"{path}: '{unweighted[0]}' has no weight. Give it one, or delete its row."
            )
        entries = dict(
            zip(rows["word"][weights.fillna(0) != 0], weights[weights.fillna(0) != 0], strict=True)
        )
    for entry in entries:
        if entry.count("*") > 2 or re.search(r"(?<!\w{3})\*|\*\S", entry):
            raise UserError(
                f"{path}: in '{entry}', * may end at most two words, each of three letters or more."
            )
    phrase_weights = {
        phrase: weight
        for phrase, weight in zip(parse_phrases(entries), entries.values(), strict=True)
        if phrase
    }
    if not phrase_weights:
        raise UserError(f"{path} lists no words that count.")
    two_sided = min(phrase_weights.values()) < 0 < max(phrase_weights.values())
    return Lexicon(path.stem, phrase_weights, negation_window=negation_window * two_sided)


def read_word_rows(path: Path) -> pd.DataFrame:
    """Return the rows of `path`, without a final row that is the sum of the others."""
    rows = read_auxiliary_table(path, _COLUMNS, ["word"]).dropna(subset="word")
    if len(rows) < 3 or normalize_name(rows["word"].iloc[-1]) not in _TOTALS:
        return rows
    for name in ("weight", "positive", "negative"):
        if re.search(r"\d", rows[name].iloc[-1] or ""):
            *entries, last = parse_numbers(rows[name], path).fillna(0)
            if math.isclose(sum(entries), last, abs_tol=1e-9):
                return rows[:-1]
    return rows


def _build_modifier_pairs(words: pd.Series, category: pd.Series) -> dict[str, float]:
    """Return Apel and Blix Grimaldi's modifier-noun pairs as prefix entries, with their weights."""
    return {
        f"{modifier}* {noun}*": _MODIFIERS[side]
        * (-1 if noun.lower().startswith("unemploy") else 1)
        for modifier, side in zip(words.str.rstrip("*"), category, strict=True)
        for noun in words[category.str.startswith("noun")].str.rstrip("*")
        if side in _MODIFIERS
    }
