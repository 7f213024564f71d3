"""A document's heading: its title, its byline and the other lines before the body."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from cbtext_spark.text.banks import BankRegistry, strip_host
from cbtext_spark.text.dates import find_date_end
from cbtext_spark.text.kinds import infer_kind
from cbtext_spark.text.lemmas import load_common_words

OPENING_CHARACTERS = 3000
_MAX_LINES = 18
_MAX_TITLE_CHARACTERS = 400
_MAX_BYLINE_CHARACTERS = 700

_WORD = r"(?:[^\W\d_a-zß-ÿ][\w'’.-]*|(?:d['’]|a[bl]-)\w+)"
_NAME = rf"{_WORD}(?: (?:(?:de|da|del|dos|la|van|von|der|den|af|na|bin|binti|y) )*{_WORD}){{0,5}}"
PERSON_NAME = re.compile(_NAME)
_HONORIFIC = r"(?:(?:Mr|Ms|Mrs|Miss|Dr|Sir|Dame|Lord|Shri|Smt|Prof(?:essor)?)(?:\. ?| ))"
_ROLE = r"(?:(?:Vice|Deputy)[ -])?(?:Chair(?:man|woman)?|Governor|President|Member|Director)"
_FORM = (
    r"(?i:speech|remarks?|address|lecture|statement|testimony|interview|article|presentation|talk|"
    r"comments?|notes?|paper|intervention|contribution|introduction|keynote|message|oration|hearing|"
    r"discussion|conference|report|summary|words|points|evidence|foreword|letter|op-ed|text)"
)
_PERSON = rf"{_HONORIFIC}|(?:the )?(?:[A-Z]\w+[ -]){{0,2}}(?:{_ROLE}|Executive|Manager)\b|{_NAME}(?: and {_NAME})?,"
_SPONSOR_VERBS = ("sponsored", "hosted", "organised", "organized", "attended", "convened")
_NO_SPONSOR = "".join(f"(?<!{verb})" for verb in _SPONSOR_VERBS)
_SPONSOR = re.compile(rf"(?:{'|'.join(_SPONSOR_VERBS)}) by .*")
_BODY_START = r"Good (?:morn|even|after)|Ladies |At |Before "  # or a line about the event
# From the start of a line, as in "Opening remarks (by video) by Ms A" or "Testimony of Governor B".
_BYLINE_START = re.compile(
    rf"(?m)^(?!{_BODY_START})(?=[^\n:]{{0,120}}?\b{_FORM}\b(?:(?!\n(?:At|Before) )[^:]){{0,90}}?"
    rf"{_NO_SPONSOR}\s(?:[Bb]y|(?<!\nBank )of|with|from)\s(?:{_PERSON}))"
    rf"|^(?=[^\n:]{{0,120}}?\b(?:[Bb]y|{_FORM})\s{_HONORIFIC})"
)
_NAMED_TITLE = re.compile(rf"({_NAME}(?: (?:and|&) {_NAME})?)(?:,? Jr\.?)? ?: ?(.+)")
_OFFICE_LINE = re.compile(rf"(?:[A-Z]\w+ ){{0,2}}(?:{_ROLE}|Chief|General Manager|Head of)\b")
_SPEAKERS = [
    re.compile(pattern)
    for pattern in (
        rf"\b(?:[Bb]y|of|with) {_HONORIFIC}+({_NAME})",
        rf", {_HONORIFIC}+({_NAME})",
        rf"\b[Bb]y (?:{_ROLE} (?:for Supervision )?)?({_NAME})(?:,|$| [Aa]t | [Bb]efore )",
        rf"\b[Bb]y the [^,]{{5,80}},? ?(?<=, )({_NAME}),",
        rf"^{_HONORIFIC}*({_NAME}), {_OFFICE_LINE.pattern}",
        rf"(?:^|(?:Transcript|Testimony|Statement) of |\d ){_ROLE} (?:for Supervision )?({_NAME})",
    )
]
_OFFICE = re.compile(
    r"\b((?:(?:First|Senior|Vice|Deputy|Assistant|Executive|Managing|External|Acting)[ -]){0,3}"
    r"(?:Chair(?:man|woman)?|Governor|President|Director|General Manager|Chief Economist|Member)"
    r"(?: for Supervision| of the (?:Executive |Governing |Supervisory )?Board(?! of Gov))?)\b(.*)"
)
_ORGANIZATION = re.compile(
    r"(?:,| of| at) (?:the )?([A-Z][\w'’-]*(?: (?:(?:of|for|and|the) ){0,2}[A-Z][\w'’-]*)*)"
)
_END_OF_HEADING = re.compile(
    r"(?i)(?:present|attendees|attendance|participants)\b:?$|present:|\* ?\*"
)
_NOT_A_TITLE = re.compile(
    rf"[a-z][.,:]$|^(?:at |BY |Ladies|Good (?:morn|even|after)|Dear|Introduction$|"
    rf"(?:\w+ )?{_ROLE}\b(?!['’]))|\bby$|www\.|@"
)
_WRAP = re.compile(r"(?:[a-z]:|\b(?:of|the|and|in|for))\n|\n(?!(?:by|at|to|on) )[a-z]")
_BODY_MARK = re.compile(
    r"[a-z]\.(?: |$)|\b(?:I|[Ww]e|[Ii]t|[Yy]ou|is|was|has|have|were|had)\b|^[a-z]"
)
# A short line that ends in a name, before a capital, was ended on purpose and not wrapped.
_SHORT_LINE_END = re.compile(r"(?m)^((?:.{0,35} )?[A-Z]\w{2,}(?<!Bank)(?<!Reserve))\n(?=[A-Z])")
_SOURCE_LINE = re.compile(r"(?i)(?!at ).*(minutes|statement|press|meeting of|account of)")


@dataclass(frozen=True)
class Heading:
    """`lines` precede the body; a title or byline that wraps is one line of them."""

    lines: list[str]
    byline: str = ""

    @cached_property
    def _named_title(self) -> re.Match[str] | None:
        """The match of "Speaker: Title", if the byline confirms the speaker."""
        match = _NAMED_TITLE.fullmatch(self.lines[0]) if self.byline else None
        names = re.findall(r"\w{3,}", match[1]) if match and self.lines[0] != self.byline else []
        return match if any(name in self.byline for name in names) else None

    def _join_wrapped_lines(self) -> list[str]:
        lines = self.lines[:1]
        for line in self.lines[1:]:
            is_wrapped = _WRAP.search(f"{lines[-1]}\n{line}")
            if is_wrapped and self.byline not in (lines[-1], line):
                lines[-1] += f" {line}"
            else:
                lines.append(line)
        return lines

    def find_title(self, banks: BankRegistry) -> str | None:
        if self._named_title:
            return self._named_title[2]
        speaker = self.find_speaker()
        titles = [
            line.partition(" | ")[0]
            for line in self._join_wrapped_lines()
            if line != self.byline
            and not (speaker and line.endswith(speaker) or _NOT_A_TITLE.search(line))
            and not (find_date_end(line) and len(line) < 60 or banks.find_by_name(line))
        ]
        return next((title for title in titles if len(title.split()) > 2), None)

    def find_speaker(self) -> str | None:
        if self._named_title and not re.search(r"\bBank\b", self._named_title[1]):
            return self._named_title[1]
        # On a cover page, a name has a line of its own, above the office.
        lines = [f"{a}, {b}" for a, b in pairwise(self.lines) if _OFFICE_LINE.match(b)]
        names = [
            line.rpartition(" | ")[2] + ", Member"
            for line in self.lines
            if re.match(r"[\d.]{10} \|", line)
        ]
        # A line about the event names its hosts, guests and city, so it comes last.
        own_lines = [line for line in self.lines if not re.match(f"{_BODY_START}|To ", line)]
        candidates = ([self.byline], [*own_lines, *lines, *names], self.lines)
        return next(filter(None, map(extract_speaker, candidates)), None)

    def find_bank(self, banks: BankRegistry) -> str | None:
        """Return the bank of a source line or of an affiliation; a title may name any bank."""
        for line, next_line in pairwise([*(_SPONSOR.sub("", line) for line in self.lines), ""]):
            is_source = _SOURCE_LINE.match(line) and line != self.byline and not self._named_title
            has_office = (
                re.search(rf"(?i){_ROLE}s?(?:,| of| and| for| at|$)", line) and ":" not in line
            )
            if bank := (
                banks.find_by_name_or_country(line)
                or banks.find_by_name(line.rpartition(" | ")[2])
                or (
                    has_office
                    and banks.find_affiliation(f"{line} {next_line}" if line.isupper() else line)
                )
                or (len(line) < 40 and banks.find_by_name(f"{line} {next_line}"))
                or (is_source and banks.find_mention(line))
            ):
                return bank
        return None

    def find_kind(self) -> str | None:
        """Return the kind that the byline's opening names, or else another line but a speech's title."""
        if self._named_title:
            return (
                "press_conference"
                if infer_kind(self.byline[:20]) == "press_conference"
                else "speech"
            )
        if any(line.lower() == "press conference" for line in self.lines[:4]):
            return "press_conference"
        return infer_kind(*self.lines[:4])


def is_prose(line: str) -> bool:
    words = line.split()
    return len(words) > 9 and sum(word[0].islower() for word in words) > 0.6 * len(words)


def parse_heading(text: str) -> Heading:
    """Return the heading of `text`, whose page headers must have been removed."""
    # In the BIS's early layout, a run of spaces parts the title from the byline.
    opening = re.sub(
        rf"(?<! ) {{3,}}+(?=(?:\w++ ++){{0,3}}{_FORM} )|(?<=[a-z])  (?=(?:[A-Z]\w+ )?{_FORM}\sby\s)",
        "\n",
        text[:OPENING_CHARACTERS],
    )
    lines = list(filter(None, (" ".join(line.split()) for line in opening.splitlines())))
    opening = "\n".join(lines)
    start = _find_byline_start(opening)
    if start is None:
        return Heading(_take_short_lines(lines))
    title_lines = opening[:start].splitlines()
    rest = opening[start:]
    if title_lines and (":" in title_lines[0] or re.match(_HONORIFIC, title_lines[0])):
        title_lines = [" ".join(title_lines)]
    end = _find_byline_end(rest)
    byline = _SHORT_LINE_END.sub(r"\1, ", re.sub(r"(?<=[a-z]-)\n", "", rest[:end])).replace(
        "\n", " "
    )
    return Heading([*title_lines, byline, *_take_short_lines(rest[end:].splitlines()[1:])], byline)


def _find_byline_start(opening: str) -> int | None:
    """Return the offset of the line that begins the byline. A title has no full sentence."""
    window = opening[: _MAX_TITLE_CHARACTERS + 300]
    starts = [
        m.start() for m in _BYLINE_START.finditer(window) if m.start() <= _MAX_TITLE_CHARACTERS
    ]
    if not starts or re.search(r"[a-z]{4}\.\s+[A-Z][^.]{60,}[a-z]{4}\.\s", window[: starts[0]]):
        return None
    # A title's line can hold a word such as "remarks", and so match together with the next line.
    for start, next_start in pairwise(starts):
        if re.search(
            rf"\b(?:[Bb]y|of|with) (?:{_HONORIFIC}|(?:the )?{_ROLE})|[Bb]y\n",
            window[start:next_start],
        ):
            return start
    return starts[-1]


def _find_byline_end(text: str) -> int:
    """Return the end of the first date that ends a line or sentence, or else of the first sentence."""
    window = text[:_MAX_BYLINE_CHARACTERS]
    sentence = re.search(r"(?:[a-z]{4}|[\d)”\"])\.(?=\n|$)|\n\* ?\*|$", window)
    assert sentence
    end = find_date_end(window[: sentence.end()], is_final=True)
    if end is None and not sentence[0]:
        return len(window.partition("\n")[0])
    return end or sentence.end()


def _take_short_lines(lines: list[str]) -> list[str]:
    short_lines = []
    for line in lines[:_MAX_LINES]:
        is_byline = len(line) < 500 and re.match(r"(?i)[\w ()-]{0,40}\bby (?-i:[A-Z])", line)
        # A long title, or the name of an event, is like prose, but has no full stop or pronoun.
        is_body = is_prose(line) and (len(short_lines) > 5 or _BODY_MARK.search(line))
        if _END_OF_HEADING.match(line) or not is_byline and (len(line) > 250 or is_body):
            break
        short_lines.append(line)
    return short_lines


def extract_speaker(lines: list[str]) -> str | None:
    for pattern in _SPEAKERS:
        for line in lines:
            if match := pattern.search(_SPONSOR.sub("", line)):
                name = re.split(r"['’]s\b|(?<=\w{3})\.(?: |$)| (?:At|Before|On) ", match[1])[0]
                is_ordinary = all(word.lower() in load_common_words() for word in name.split())
                if not is_ordinary or "." in name or re.search(_HONORIFIC, match[0]):
                    return name
    return None


def extract_role(lines: list[str], banks: BankRegistry) -> tuple[str | None, str | None]:
    """Return the speaker's role and organization; the organization may be on the next line."""
    for line, next_line in pairwise([*lines, ""]):
        if office := _OFFICE.search(strip_host(line)):
            organization = _ORGANIZATION.match(office[2])
            bank = banks.find_affiliation(office[2]) or (
                None if organization else banks.find_by_name(next_line)
            )
            return office[1], bank or (organization[1] if organization else None)
    return None, None
