"""The labels that open a transcript's turns, such as "CHAIR FROST." or "Sam Penn, Daily News:"."""

import re
from collections import Counter
from typing import NamedTuple

from cbtext_spark.text.lemmas import load_common_words

QUESTIONER = re.compile(
    r"(?i)q|(?:.*’s )?questions?|questioner|journalist|reporter|interviewer|audience.*"
)
MODERATOR = re.compile(r"(?i)moderator|facilitator|operator")
ANSWERER = re.compile(r"(?i)a|answer")
OFFICE = re.compile(r"(?i)(?:(?:vice|deputy)[ -])?(?:chair(?:man|woman)?|governor|president)\b")

_WORD = r"[^\W\d_a-zß-ÿ][\w'’.-]{0,25}"
_NAME = rf"(?:de )?{_WORD}(?: (?:de |van |von |der )?{_WORD}){{0,4}}"
_OUTLET = r",\s(?:the\s)?[A-Z](?:[\w&'’.-]{0,25})(?:\s[\w&'’.-]{1,25}){0,4}"
_REMARK = r" ?(?:[(\[][^()\[\]\n]{1,60}[)\]]|[-–] ?\w{1,12}(?: translation)?)"
_CAPITALS = r"(?:Mc|Mac|De|Di|La|Le)?[A-ZÀ-Þ][A-ZÀ-Þ'’-]{1,25}"
_LABEL = (
    rf"(?:(?P<capitals>(?:M(?:RS?|S)\.|{_CAPITALS})(?: [A-Z]\.)?(?: {_CAPITALS}){{1,4}}|QUESTION)\.\s"
    rf"|(?P<name>{_NAME})(?:{_REMARK})?(?P<outlet>{_OUTLET})?(?:{_REMARK})? ?:\s?)"
)
_LABEL_AT_LINE_START = re.compile(rf"(?m)^{_LABEL}")
_LABEL_AT_SENTENCE_START = re.compile(rf"(?:^|(?<=\n)|(?<=[.?!”*] )){_LABEL}")
_LABEL_LINE = re.compile(rf"(?m)^(?P<name>{_NAME})(?P<outlet>, [^\n.?!:]{{2,40}})?:?(?<!\.)$")
_FUNCTION_WORDS = frozenset("About And As At But For From In My Of On Our So To With".split())
_ORDINAL = re.compile(r"(?:First|Second|Third|(?:Four|Fif|Six|Seven|Eigh|Nin|Ten)th)(?:ly)?")
_MIN_LINE_LABELS = 3
_MIN_MEETING_LABELS = 4
_MAX_LINE_CHARACTERS = 3000  # on average; a text with longer lines has lost its line breaks


class Label(NamedTuple):
    start: int
    end: int
    name: str
    has_outlet: bool  # a newspaper or broadcaster follows the name


def find_labels(text: str, is_dialogue: bool) -> list[Label]:
    """Return the speaker labels in `text`. If it `is_dialogue`, a name alone on a line is one."""
    has_lines = len(text) < _MAX_LINE_CHARACTERS * (text.count("\n") + 1)
    pattern = _LABEL_AT_LINE_START if has_lines else _LABEL_AT_SENTENCE_START
    labels = [_to_label(m, m["capitals"] or m["name"]) for m in pattern.finditer(text)]
    counts = Counter(label.name for label in labels)
    labels = [label for label in labels if _is_speaker(text, label, counts[label.name])]
    if not is_dialogue:  # where a colon more often follows a subheading than a name
        labels = [label for label in labels if counts[label.name] > 1 or _is_full_name(label.name)]
    if is_dialogue:
        lines = [_to_label(match, match["name"]) for match in _LABEL_LINE.finditer(text)]
        lines = [label for label in lines if _is_full_name(label.name)]
        if max(Counter(label.name for label in lines).values(), default=0) >= _MIN_LINE_LABELS:
            return max(labels, lines, key=len)
    return labels


def is_meeting_transcript(text: str) -> bool:
    """Return whether `text` is a committee's, with labels such as "MR. PENN.", as the FOMC has."""
    if text.find("Committee", 0, 500) < 0:
        return False
    return text.count("\nMR. ") + text.count("\nMS. ") >= _MIN_MEETING_LABELS


def is_label_line(line: str) -> bool:
    """Return whether `line` is only a person's name, with at most an outlet and a colon."""
    match = _LABEL_LINE.fullmatch(line)
    return bool(match and _is_full_name(match["name"]))


def _to_label(match: re.Match[str], name: str) -> Label:
    has_outlet = bool(match["outlet"]) and not OFFICE.search(match["outlet"])
    return Label(match.start(), match.end(), name, has_outlet)


def _is_full_name(name: str) -> bool:
    words = name.lower().split()
    return 2 <= len(words) <= 4 and not load_common_words().issuperset(words)


def _is_speaker(text: str, label: Label, count: int) -> bool:
    """Return whether `label`, which occurs `count` times, names a speaker and not a subject."""
    name = label.name
    if any(role.fullmatch(name) for role in (QUESTIONER, MODERATOR, ANSWERER, OFFICE)):
        return True
    first_word, _, rest = name.partition(" ")
    is_word = name.lower() in load_common_words() or _ORDINAL.fullmatch(name)
    if first_word in _FUNCTION_WORDS or not rest and is_word:
        return False
    continues_sentence = re.fullmatch(r"[a-z,]\s", text[max(label.start - 2, 0) : label.start])
    return count > 1 or label.has_outlet or name.isupper() or not continues_sentence
