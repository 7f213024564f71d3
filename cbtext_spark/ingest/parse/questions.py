"""Questions that have no label, told from answers by their wording.

Each paragraph gets a score, which is positive if it reads like a question. The Viterbi algorithm
then finds the best sequence of questions and answers, given a cost for each change of speaker.
"""

import re
from typing import NamedTuple

_PARAGRAPH = re.compile(r"\S.*?(?:[.?!…*][\"”’)]*(?=\n)|\Z)", re.DOTALL)
_FINAL_QUESTION = re.compile(
    r"\?[\"”’)]*(?: (?:Thank you|Thanks|That’s|That's|That is)[^?]{0,40})?$"
)
_ORDINAL = r"(?:first|second|third|other|last|final|next|latter)"
_ASKING = re.compile(
    rf"(?i)\bmy (?:{_ORDINAL} )?(?:question|one)|\b(?:I have|I[’']ve got) (?:\w+ ){{1,3}}question"
    r"|\b(?:could|can|would|do|did|are|will|have) you\b|\bI (?:wonder|was wondering|wanted to ask)"
    r"|\b(?:like|want) to (?:ask|know)\b|\b(?:Mr\.?|Madame?) (?:President|Governor)|\btwo questions"
)
_ANSWERING = re.compile(
    rf"(?i)\byour (?:{_ORDINAL} |two )?(?:question|point)|\byou ask|\b(?:the|my|short) answer"
    r"|\bas I (?:have |just )?(?:said|mentioned|told)|^(?:well|no|yes|look)\b|\bgood question"
)
_SECOND_PERSON = re.compile(r"(?i)\byour?\b(?! know| see| have| can| will)")
_FIRST_PERSON = re.compile(r"(?i)\b(?:we|our|let me)\b")
_UNANSWERED_COST = 2  # of a question that goes on, after its question mark, like an answer
_MAX_WRAPPED_LINE = 160
_FULL_LINE_RATIO = 0.88  # a wrapped line this near the page's width seldom ends a paragraph


class Paragraph(NamedTuple):
    start: int
    end: int
    score: float
    break_cost: float  # of a change of speaker after it; 0 after a question mark


def find_questions(
    text: str, start: int, end: int, unlabelled_cost: float
) -> list[tuple[int, int]]:
    """Return the spans of the questions in `text[start:end]`, which starts with the bank's words.

    `unlabelled_cost` is the cost of an answer that has no label.
    """
    paragraphs = _split_paragraphs(text, start, end)
    # The best total so far that ends in an answer or in a question, with the questions' indices.
    answer: tuple[float, list[int]] = (0, [])
    question: tuple[float, list[int]] = (float("-inf"), [])
    for index, paragraph in enumerate(paragraphs[1:], 1):
        cost = paragraphs[index - 1].break_cost
        next_answer = max(answer, (question[0] - cost - unlabelled_cost, question[1]))
        stay_cost = _UNANSWERED_COST * (cost == 0 and paragraph.score < 0)
        total, indices = max((question[0] - stay_cost, question[1]), (answer[0] - cost, answer[1]))
        question = (total + paragraph.score, [*indices, index])
        answer = next_answer
    spans: list[tuple[int, int]] = []
    indices = max(answer, question)[1]
    for previous, index in zip([-1, *indices], indices, strict=False):
        first = spans.pop()[0] if index == previous + 1 else paragraphs[index].start
        spans.append((first, paragraphs[index].end))
    return spans


def _split_paragraphs(text: str, start: int, end: int) -> list[Paragraph]:
    """Split at each line that ends a sentence, since a PDF marks paragraphs in no other way."""
    lengths = sorted(map(len, text[start:end].split("\n")))
    width = lengths[len(lengths) * 9 // 10]
    paragraphs = []
    for match in _PARAGRAPH.finditer(text, start, end):
        last_line = match[0].rpartition("\n")[2]
        is_full = width < _MAX_WRAPPED_LINE and len(last_line) > _FULL_LINE_RATIO * width
        break_cost = 0 if last_line.endswith("?") else 1 if is_full else 0.3
        paragraphs.append(Paragraph(*match.span(), score_paragraph(match[0]), break_cost))
    return paragraphs


def score_paragraph(paragraph: str) -> float:
    """Return a score that is positive if `paragraph` reads like a reporter's question."""
    text = paragraph.replace("\n", " ")
    pronouns = len(_SECOND_PERSON.findall(text)) - len(_FIRST_PERSON.findall(text))
    return (
        3.5 * bool(_FINAL_QUESTION.search(text[-60:]))
        + 1.5 * ("?" in text)
        + 2.5 * bool(_ASKING.search(text))
        - 3.0 * bool(_ANSWERING.search(text))
        + 0.5 * max(min(pronouns, 3), -6)
        - len(text) / 500
        - 0.8
    )
