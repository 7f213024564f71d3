"""Citations that only their wording marks, as in a text that has lost its line breaks."""

import re
from collections.abc import Iterator

import re2

_YEAR = r"(?:1[789]|20)\d\d[a-z]?"
_ANCHOR = re.compile(rf"\({_YEAR}\)|See[ ,]|Cf\. |p\. cit|Ibid")
# RE2 scans a whole text ten times as fast. Its offsets count bytes, so it reads one for each character.
_ANCHOR_IN_BYTES = re2.compile(_ANCHOR.pattern.encode())
_SENTENCE_END = re.compile(
    r"[.?!](?<!\b[A-Z]\.)(?<!\b(?:al|pp|No|no|Cf|cf|ed|Mr|Ms|St|op|vs)\.)(?<!\b(?:[Vv]ol|eds|e\.g)\.)"
    r"[\"”’)]{0,2}\d{0,2}\s+(?=[A-Z“\"\d\[])"
)
_NUMBERED_NOTE = re.compile(r"\s\d{1,3}\.?\s(?=See[ ,]|Cf\. )")
_REFERRAL = re.compile(
    r"(?:\[?\d{1,3}[.\]]?\s+)?(?:See\b|Cf\.|Ibid|Sources?:|Quoted\s|"
    r"(?:For|On)\s[^.]{0,150}?\bsee\b(?=.{0,120}\d{4}))",
    re.DOTALL,
)
_SURNAME = r"[^\W\d_a-z][\w'’-]{1,25}"
# Initials before a year, or a title in quotation marks after one. Prose has "Name (2001) shows".
_ENTRY = re.compile(
    rf"(?:,\s+[A-Z]\.?|[A-Z]\.\s?{_SURNAME}|\.\s?[A-Z]\.|\(eds?\.?\)),?\s+\({_YEAR}\)[,.:]"
    rf"|\({_YEAR}\)[,.:]?\s+[“\"‘]"
    rf"|^(?:\d{{1,3}}\s+)?{_SURNAME}(?:,\s+[A-Z]\.[^()]{{0,150}}\({_YEAR}\)"
    rf"|(?:,?\s+(?:et\s+al\.?|and|of|for|on|{_SURNAME})){{0,8}}\s+\({_YEAR}\)[,.:]\s*(?:[A-Z]|$))"
)
_PUBLICATION = re.compile(
    r"\b(?:Journal|Review|Papers?|Bulletin|Press|Econometrica|Series|mimeo|forthcoming)\b"
    r"|\b(?:[Vv]ol|pp?|No)\.?\s?\d|\d\(\d+\)|\d[-–]\d+\.|op\. cit"
)
_FIRST_PERSON = re.compile(r"\b(?:I|[Ww]e|[Oo]ur|[Yy]our?|me|us|[Mm]y)\b(?![.,])")
_SIGN_OFF = re.compile(r"(?:Thank you|[Tt]hanks?)[^.!?]{0,50}(?:attention|listening|much|you)?[.!]")
_MAX_SENTENCE_CHARACTERS = 600
_MAX_SOURCE_SENTENCES = 3  # a title and a journal may each end in a full stop
# The longest remark between two citations that is taken for a note: in a list at the text's end,
# and elsewhere, where the body may resume.
_MAX_FINAL_GAP = 1500
_MAX_GAP = 120
_MAX_LAST_NOTE_CHARACTERS = 400


def is_citation(sentence: str) -> bool:
    """Return whether `sentence` refers to a source, or is an entry in a list of references."""
    if _REFERRAL.match(sentence):
        return bool(re.search(r"\d|Ibid|cit\b", sentence[3:]))
    entry = _ENTRY.search(sentence)
    return entry is not None and not _FIRST_PERSON.search(sentence, 0, entry.start())


def drop_citations(text: str) -> str:
    """Remove each citation, and the notes between those that end the text."""
    spans: list[tuple[int, int]] = []
    for start, end in _find_citations(text):
        if spans and _is_note(text[spans[-1][1] : start], _MAX_GAP):
            start = spans.pop()[0]
        spans.append((start, end))
    if not spans:
        return text
    final_start = _find_final_notes(text, spans)
    starts = [0, *(end for start, end in spans if start < final_start)]
    ends = [*(start for start, _ in spans if start < final_start), final_start]
    return "".join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _find_citations(text: str) -> Iterator[tuple[int, int]]:
    """Yield the span of each citation. Only the sentences around an `_ANCHOR` are examined."""
    position = 0
    for anchor in _ANCHOR_IN_BYTES.finditer(text.encode("ascii", "replace")):
        if anchor.start() < position:
            continue
        window_start = max(anchor.start() - _MAX_SENTENCE_CHARACTERS, position)
        starts = [
            match.end()
            for pattern in (_SENTENCE_END, _NUMBERED_NOTE)
            for match in pattern.finditer(text, window_start, anchor.end())
        ]
        start = max(starts, default=window_start)
        end = _find_sentence_end(text, anchor.end() - 1)
        is_whole = bool(starts) or start == position
        if is_whole and end > anchor.start() and is_citation(text[start:end]):
            end = _extend_over_source(text, end)
            yield start, end
        position = max(end, anchor.end())


def _find_sentence_end(text: str, start: int) -> int:
    """Return the end of the sentence at `start`, or `start` if the sentence is too long."""
    limit = start + _MAX_SENTENCE_CHARACTERS
    match = _SENTENCE_END.search(text, start, limit)
    return match.end() if match else len(text) if limit >= len(text) else start


def _extend_over_source(text: str, end: int) -> int:
    """Return `end`, moved past the sentences that give the citation's title and publication."""
    position = end
    for _ in range(_MAX_SOURCE_SENTENCES):
        sentence = text[position : _find_sentence_end(text, position)]
        words = sentence.split()
        if _FIRST_PERSON.search(sentence) or len(words) > 30 or _ANCHOR.search(sentence):
            break
        position += len(sentence)
        if _PUBLICATION.search(sentence) and 2 * sum(map(str.islower, words)) < len(words):
            end = position
    return end


def _is_note(passage: str, max_length: int) -> bool:
    return len(passage) <= max_length and len(_FIRST_PERSON.findall(passage)) <= len(passage) // 500


def _find_final_notes(text: str, spans: list[tuple[int, int]]) -> int:
    """Return the offset of the notes that end `text`, or its length if there are none."""
    start = len(text)
    max_gap = _MAX_LAST_NOTE_CHARACTERS
    count = 0
    for span_start, span_end in reversed(spans):
        gap = text[span_end:start]
        if _SIGN_OFF.search(gap) or not _is_note(gap, max_gap) or span_start < len(text) // 4:
            break
        start = span_start
        max_gap = _MAX_FINAL_GAP
        count += 1
    is_list = count > 1 or len(_ANCHOR.findall(text, start)) > 1
    if not is_list:
        return len(text)
    sign_offs = list(_SIGN_OFF.finditer(text, max(start - _MAX_FINAL_GAP, 0), start))
    is_after_sign_off = sign_offs and _is_note(text[sign_offs[-1].end() : start], _MAX_FINAL_GAP)
    return sign_offs[-1].end() if is_after_sign_off else start
