"""The query language of `search`: words, phrases and prefixes, with AND, OR and NOT."""

import re
from dataclasses import dataclass
from functools import cached_property

from cbtext_spark.errors import UserError

_MAX_CHARACTERS = 2000
_MAX_DEPTH = 20  # of parentheses
_TOKEN = re.compile(r'["“”][^"“”]*["“”]|[()|]|(?<!\d),|,(?!\d)|[^\W_]+\*?')
_WORD = re.compile(r"[^\W_]+\*?")
_OR_TOKENS = ("OR", ",", "|")
_OPERATORS = (*_OR_TOKENS, "AND", "NOT", "(", ")")


@dataclass(frozen=True)
class Phrase:
    words: tuple[str, ...]  # one that ends in * is a prefix

    def format_pattern(self, letter: str, separator: str) -> str:
        return f"{separator}+".join(word.replace("*", f"{letter}*") for word in self.words)

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return _compile_phrases([self])

    def matches(self, sentence: str) -> bool:
        return self._pattern.search(sentence) is not None

    def list_phrases(self) -> list[Phrase]:
        return [self]


@dataclass(frozen=True)
class AnyOf:
    alternatives: list[Condition]

    def matches(self, sentence: str) -> bool:
        return any(condition.matches(sentence) for condition in self.alternatives)

    def list_phrases(self) -> list[Phrase]:
        return [phrase for condition in self.alternatives for phrase in condition.list_phrases()]


@dataclass(frozen=True)
class AllOf:
    required: list[Condition]
    excluded: list[Condition]

    def matches(self, sentence: str) -> bool:
        has_all = all(condition.matches(sentence) for condition in self.required)
        return has_all and not any(condition.matches(sentence) for condition in self.excluded)

    def list_phrases(self) -> list[Phrase]:
        return [phrase for condition in self.required for phrase in condition.list_phrases()]


type Condition = Phrase | AnyOf | AllOf


class SearchQuery:
    """A parsed query.

    Attributes:
        condition: Decides whether a sentence matches.
        marking_pattern: Matches each phrase that the query asks for.
        filter_pattern: A quick RE2 pattern that matches at least the sentences that match.
    """

    def __init__(self, query: str) -> None:
        if len(query) > _MAX_CHARACTERS:
            raise UserError(f"A query has at most {_MAX_CHARACTERS:,} characters.")
        self._error = UserError(
            f"'{query}' is not a valid query. Put words on both sides of AND, OR and NOT, pair "
            "the parentheses, and use * only at the end of a word, as in transit*."
        )
        self._tokens = _TOKEN.findall(query.strip().strip(","))
        self.condition = self._parse_alternatives(depth=0)
        if self._tokens or re.search(r"(?<![^\W_])\*|\*\w", query):
            raise self._error
        phrases = sorted(self.condition.list_phrases(), key=lambda phrase: -len(phrase.words))
        self.marking_pattern = _compile_phrases(phrases)
        patterns = (phrase.format_pattern(r"[\pL\pN]", r"[^\pL\pN]") for phrase in phrases)
        self.filter_pattern = "(?i)" + "|".join(patterns)

    def _accept_token(self, *tokens: str) -> bool:
        """Consume the next token if it is one of `tokens`, and return whether it was."""
        return bool(self._tokens and self._tokens[0] in tokens and self._tokens.pop(0))

    def _parse_alternatives(self, depth: int) -> Condition:
        alternatives = [self._parse_conjunction(depth)]
        while self._accept_token(*_OR_TOKENS) or self._is_at_quotation():
            alternatives.append(self._parse_conjunction(depth))
        return AnyOf(alternatives)

    def _parse_conjunction(self, depth: int) -> Condition:
        condition = AllOf([self._parse_operand(depth)], [])
        while self._tokens and self._tokens[0] in ("AND", "NOT"):
            self._accept_token("AND")
            operands = condition.excluded if self._accept_token("NOT") else condition.required
            operands.append(self._parse_operand(depth))
        return condition

    def _parse_operand(self, depth: int) -> Condition:
        if depth < _MAX_DEPTH and self._accept_token("("):
            condition = self._parse_alternatives(depth + 1)
            if not self._accept_token(")"):
                raise self._error
            return condition
        words: list[str] = []
        follows_quotation = False
        while self._tokens and self._tokens[0] not in _OPERATORS:
            if follows_quotation and self._is_at_quotation():  # two quoted alternatives
                break
            follows_quotation = self._is_at_quotation()
            words += _WORD.findall(self._tokens.pop(0))
        if not words:
            raise self._error
        return Phrase(tuple(words))

    def _is_at_quotation(self) -> bool:
        return bool(self._tokens) and self._tokens[0][0] in '"“”'


def _compile_phrases(phrases: list[Phrase]) -> re.Pattern[str]:
    alternatives = "|".join(phrase.format_pattern(r"[^\W_]", r"[\W_]") for phrase in phrases)
    return re.compile(rf"(?<![^\W_])(?:{alternatives})(?![^\W_])", re.IGNORECASE)
