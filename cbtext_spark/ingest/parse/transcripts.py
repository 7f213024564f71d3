"""The speaker turns of a transcript, and which of them are the bank's own words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from cbtext_spark.ingest.parse import speaker_labels as labels
from cbtext_spark.ingest.parse.questions import find_questions
from cbtext_spark.text.headings import PERSON_NAME
from cbtext_spark.text.speakers import parse_name, strip_offices
from cbtext_spark.text.turns import ANSWER, PREPARED, QUESTION, Turn, serialize_turns

_HEADING_CHARACTERS = 400
_INTERVIEW = re.compile(
    r"(?im)(?:^|: )(?:\w+ (?:of (?:an |the )?)?)?interview (?:with|in|by|of|on)\b"
)
_PRESS_CONFERENCE_NAMES = ("press conference", "news conference")
# The end of a press conference's prepared statement, and any heading of the questions.
_INVITATION = re.compile(
    r"(?:(?:disposal|take|answer|welcome|floor|forward to)\b[^.\n]{0,40} questions[^\n]{0,80}"
    r"(?P<rule>\n\* ?\* ?\*)?|\n\* ?\* ?\*)(?:\nTranscript of[^\n]*)?\n"
)
_QUESTION_HEADINGS = ("questions.\n* * *", "\nTranscript of the question")
_OFFICIAL = re.compile(rf"({PERSON_NAME.pattern}), (?:Vice.)?(?:President|Governor|Chair|Member)")
_OFFICE_LABEL = re.compile(
    r"\n(?:CHAIR|PRESIDENT|GOVERNOR|(?:Chair|President|Governor)[\w ]{0,30}:)"
)
_MIN_UNLABELLED_QUESTIONS = 3
_MAX_TURNS = 20_000
_MIN_ANSWER_CHARACTERS = 150  # on average; a moderator's turns are shorter
_CHARACTERS_PER_QUESTION = 500
_MIN_OWN_SHARE = 0.35
_MIN_QUESTION_SHARE = 0.08  # if the labelled questions are less of the text, some lack a label
_MIN_LABELS = 5
_MAX_QUESTION_CHARACTERS = 1500
# The cost of an answer without a label, where other answers have one, and where none has.
_RARE_ANSWER_COST = 4
_USUAL_ANSWER_COST = 0.5


@dataclass(frozen=True)
class Segment:
    """The text from the end of one label to the next label. `name` is None before the first."""

    start: int
    end: int
    name: str | None
    has_outlet: bool = False
    is_question: bool = False


def add_turns(documents: pa.RecordBatch) -> pa.RecordBatch:
    turns = pa.array(map(find_turns, documents.to_pylist()), pa.string())
    return documents.append_column("turns", turns)


def find_turns(document: Mapping[str, Any]) -> str | None:
    """Return `documents.turns` for the `clean_text` and any metadata of `document`."""
    metadata = (document.get(name) for name in ("kind", "speaker", "title"))
    return serialize_turns(split_turns(document["clean_text"] or "", *metadata))


def split_turns(
    text: str, kind: str | None = None, speaker: str | None = None, title: str | None = None
) -> list[Turn]:
    """Return the turns of the clean `text`, or none if it is one person's or they cannot be told."""
    is_meeting = labels.is_meeting_transcript(text)
    question_count = text.count("?")
    if not (is_meeting or question_count):
        return []
    heading = f"{title or ''}\n{text[:_HEADING_CHARACTERS]}".lower()
    is_interview = (
        kind == "interview" or "interview" in heading and bool(_INTERVIEW.search(heading))
    )
    is_dialogue = (
        is_interview
        or is_meeting
        or kind in ("press_conference", "transcript")
        or any(name in heading for name in _PRESS_CONFERENCE_NAMES)
        or question_count > _MIN_LABELS
        and any(marker in text for marker in _QUESTION_HEADINGS)
    )
    if not (is_dialogue or question_count > 1 and _has_host_labels(text, speaker)):
        return []
    segments = _split_at_labels(text, speaker, is_dialogue)
    if len(segments) > _MAX_TURNS:
        return []
    if not is_meeting:
        questioners = _find_questioners(text, segments, speaker, is_dialogue)
        segments = [replace(s, is_question=s.name in questioners) for s in segments]
        labelled_length = sum(s.end - s.start for s in segments if s.is_question)
        if is_dialogue and labelled_length < _MIN_QUESTION_SHARE * len(text):
            segments = _add_unlabelled_questions(text, segments, speaker, is_interview)
    turns = list(_build_turns(text, segments, speaker))
    return turns if _is_plausible(turns, is_meeting, is_dialogue) else []


def _has_host_labels(text: str, speaker: str | None) -> bool:
    """Return whether `speaker` or an office may label two turns. Few speeches pass this test."""
    words = (speaker or "").split()
    surnames = {*words[:1], *words[-1:]}
    count = sum(text.count(f"{name}:") + text.count(f"{name.upper()}.") for name in surnames)
    return count + len(_OFFICE_LABEL.findall(text)) >= 2


def _split_at_labels(text: str, speaker: str | None, is_dialogue: bool) -> list[Segment]:
    found = labels.find_labels(text, is_dialogue)
    full_names = [speaker or "", *(label.name for label in found)]
    full_names += map(
        strip_offices, PERSON_NAME.findall(text[:_HEADING_CHARACTERS]) if found else []
    )
    full_names = [name for name in dict.fromkeys(full_names) if " " in strip_offices(name)]
    names = {name: _complete_name(name, full_names) for name in {label.name for label in found}}
    ends = [*(label.start for label in found), len(text)]
    return [Segment(0, ends[0], None)] + [
        Segment(label.end, end, names[label.name], label.has_outlet)
        for label, end in zip(found, ends[1:], strict=True)
    ]


def _complete_name(name: str, full_names: Sequence[str]) -> str:
    """Return the full name for the initials or the surname `name`, with any office of `name`."""
    office = labels.OFFICE.match(name)
    short_name = parse_name(name)
    for full_name in map(strip_offices, full_names) if not short_name.given else ():
        words = full_name.split()
        initials = ("".join(word[0] for word in words), words[0][0] + words[-1][0])
        if name in initials or parse_name(full_name).surname == short_name.surname:
            return f"{office[0]} {full_name}" if office else full_name
    return name


def _find_questioners(
    text: str, segments: list[Segment], speaker: str | None, is_dialogue: bool
) -> set[str | None]:
    """Return the names that do not speak for the bank, by their labels or else their turns."""
    indices = defaultdict(list)
    for index, segment in enumerate(segments):
        if segment.name:
            indices[segment.name].append(index)
    officials = [speaker or "", *_OFFICIAL.findall(text[:_HEADING_CHARACTERS])]
    surnames = set(re.findall(r"\w+", " ".join(parse_name(name).surname for name in officials)))
    surnames |= set(parse_name(speaker or "").given[:1])  # a Chinese surname comes first
    hosts = {n for n in indices if labels.OFFICE.match(n) or parse_name(n).surname in surnames}
    # In the Fed's layout, which is in capitals, each of the bank's speakers has an office.
    has_offices = any(labels.OFFICE.match(name) and name[:5].isupper() for name in hosts)
    # A speaker may pose their own questions, under "Question:" and "Answer:".
    if not is_dialogue and sum(len(indices[name]) for name in hosts) < 2:
        return set()
    hosts |= set(filter(labels.ANSWERER.fullmatch, indices))

    def count_characters(name: str) -> int:
        return sum(segments[index].end - segments[index].start for index in indices[name])

    def ends_in_question(index: int) -> bool:
        return "?" in text[segments[index].start : segments[index].end][-30:]

    def is_asking(index: int) -> bool:
        words = text[segments[index].start : segments[index].end]
        return ends_in_question(index) or words.count("?") * _CHARACTERS_PER_QUESTION > len(words)

    def is_questioner(name: str) -> bool:
        turns = indices[name]
        if labels.QUESTIONER.fullmatch(name) or labels.MODERATOR.fullmatch(name):
            return True
        if is_dialogue and (has_offices or any(segments[index].has_outlet for index in turns)):
            return True
        if count_characters(name) < _MIN_ANSWER_CHARACTERS * len(turns) and is_dialogue:
            return True
        if 2 * sum(ends_in_question(index - 1) for index in turns) > len(turns):
            return False
        if 2 * sum(map(is_asking, turns)) >= len(turns):
            return True
        # A colleague who adds to an answer often has the last word. A questioner never has.
        is_answered = all(s.name in hosts for i in turns for s in segments[i + 1 : i + 2])
        is_answering = any(is_asking(index - 1) for index in turns)
        return is_dialogue and is_answered and not is_answering

    return {name for name in indices if name not in hosts and is_questioner(name)}


def _add_unlabelled_questions(
    text: str, segments: list[Segment], speaker: str | None, is_interview: bool
) -> list[Segment]:
    """Return `segments` with the unlabelled questions split off, if there are enough of them."""
    first_start = 0 if is_interview else _find_end_of_statement(text, segments)
    answers = [s for s in segments[1:] if not s.is_question and s.start > first_start]
    has_labels = len(answers) * 10 * _CHARACTERS_PER_QUESTION > len(text) - first_start
    parts = []
    for segment in segments:
        start = max(segment.start, first_start)
        cost = _RARE_ANSWER_COST if has_labels else _USUAL_ANSWER_COST
        is_searched = start < segment.end and not segment.is_question
        for question_start, question_end in (
            find_questions(text, start, segment.end, cost) if is_searched else ()
        ):
            parts.append(replace(segment, end=question_start))
            parts.append(Segment(question_start, question_end, None, is_question=True))
            segment = Segment(question_end, segment.end, speaker)
        parts.append(segment)
    has_enough = sum(part.is_question for part in parts) >= _MIN_UNLABELLED_QUESTIONS
    return parts if has_enough else segments


def _find_end_of_statement(text: str, segments: list[Segment]) -> int:
    """Return the offset of the last line before a press conference's questions."""
    for match in _INVITATION.finditer(text, _HEADING_CHARACTERS):
        if match.start() < segments[0].end or match["rule"] or len(segments) <= _MIN_LABELS:
            return text.rfind("\n", 0, match.end() - 1) + 1
    if len(segments) > _MIN_LABELS:
        return max(segments[0].end - _MAX_QUESTION_CHARACTERS, 0)
    return len(text)


def _build_turns(text: str, segments: list[Segment], speaker: str | None) -> Iterator[Turn]:
    own_section = PREPARED
    for segment in segments:
        words = text[segment.start : segment.end]
        start = segment.end - len(words.lstrip())
        end = segment.start + len(words.rstrip())
        if start >= end:
            continue
        name = _format_name(segment.name)
        if segment.is_question:
            own_section = ANSWER
            yield Turn(start, end, name, QUESTION)
        else:
            is_speaker = name and speaker and _is_same_person(name, speaker)
            yield Turn(start, end, speaker if is_speaker or not name else name, own_section)


def _is_same_person(name: str, speaker: str) -> bool:
    return name in speaker.split() or parse_name(name).surname == parse_name(speaker).surname


def _format_name(label: str | None) -> str | None:
    """Return the person's name in `label`, or None if it is only a role."""
    roles = (labels.QUESTIONER, labels.MODERATOR, labels.ANSWERER, labels.OFFICE)
    if not label or any(role.fullmatch(label) for role in roles):
        return None
    name = strip_offices(label)
    return name.title() if name.isupper() and len(name) > 3 else name


def _is_plausible(turns: list[Turn], is_meeting: bool, is_dialogue: bool) -> bool:
    """Return whether several people speak, and the answers are not too short for the questions."""
    if is_meeting:
        return len({turn.speaker for turn in turns}) > 2
    if not is_dialogue and sum(turn.section == QUESTION for turn in turns) < 2:
        return False  # such as a title with a question mark, in a list of references
    lengths: Counter[str] = Counter()
    for turn in turns:
        lengths[turn.section] += turn.end - turn.start
    return lengths[ANSWER] > _MIN_OWN_SHARE * (lengths[ANSWER] + lengths[QUESTION])
