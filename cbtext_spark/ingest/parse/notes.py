"""Footnotes and reference lists that their numbers, links or headings mark."""

import re

from cbtext_spark.ingest.parse.citations import is_citation

BIS_FOOTER = re.compile(r"BIS +(?:Review +\d+/\d{4}|central +bankers['’] +speeches)(?: \d{1,2}\b)?")
_BACK_LINK = re.compile(r"Return to [Tt]ext")
_FIRST_NOTE = re.compile(r"(?:\n|\. )(?=\[?1[.\]]? )")
_BACK_MATTER = re.compile(
    r"\n(?:References|REFERENCES|Bibliography|BIBLIOGRAPHY|Footnotes|FOOTNOTES|End ?[Nn]otes"
    r"|ENDNOTES|Notes|NOTES):?\n"
)
_CITATION = re.compile(r"(?:19|20)\d\d[a-z]?[).,;]|\n\[?\d{1,2}[.\]]? ")
_SOURCE_MARK = re.compile(
    r"(?:19|20)\d\d[a-z]?[);]|[,.] (?:19|20)\d\d|\b(?:See|see|Ibid|pp?\.|[Vv]ol\.)|http|www\."
)
_MAX_BACK_HEADINGS = 8
_CITATION_LINE = re.compile(
    r"\n\d{1,3}\.? ?(?:See|Cf\.|Ibid|For (?:example|instance), see)[ ,.].{0,400}(?=\n|$)"
)
_NOTE_MARK = re.compile(r"\[\d{1,3}\]")
_NOTE_START = re.compile(r"(?<=\s)(\d{1,3})\s+(?=[A-Z“\"‘])")
_NOTE_RULE = " " * 15  # the line above a page's notes is extracted as spaces
_MAX_PAGE_NOTES_CHARACTERS = 4000
_MAX_MISSED_NOTES = 8


def drop_page_notes(text: str) -> str:
    """Remove the numbered notes above each page's footer, which interrupt the body's sentences."""
    parts = []
    page_start = 0
    last_number = 0
    for footer in BIS_FOOTER.finditer(text):
        page = text[page_start : footer.start()]
        start, last_number = _locate_page_notes(page, last_number)
        parts.append(page[:start])
        page_start = footer.start()
    return "".join([*parts, text[page_start:]])


def _locate_page_notes(page: str, last_number: int) -> tuple[int, int]:
    """Return the offset of the notes on `page`, and the last note's number.

    The first note follows a rule, or else it is a citation whose number follows `last_number`.
    """
    rule = page.rfind(_NOTE_RULE, -_MAX_PAGE_NOTES_CHARACTERS)
    search_start = max(len(page) - _MAX_PAGE_NOTES_CHARACTERS, rule, 0)
    start = len(page)
    for match in _NOTE_START.finditer(page, search_start) if rule >= 0 or "See " in page else ():
        number = int(match[1])
        if start < len(page):
            last_number += number == last_number + 1
        elif 0 < number - last_number <= _MAX_MISSED_NOTES:
            is_under_rule = 0 <= rule < match.start() and page[rule : match.start()].isspace()
            if is_under_rule or rule < 0 and is_citation(page[match.end() :][:200]):
                start = match.start()
                last_number = number
    return start, last_number


def drop_footnotes(text: str) -> str:
    if links := list(_BACK_LINK.finditer(text)):
        starts = list(_FIRST_NOTE.finditer(text, max(0, links[0].start() - 4000), links[0].start()))
        # Notes are removed as a block only if they are contiguous.
        is_contiguous = all(
            b.start() - a.end() < 6000 for a, b in zip(links, links[1:], strict=False)
        )
        # The first note ends at the first link: a second numbered paragraph before it is the body's.
        is_body = starts and re.search(
            r"(?:\n|\. )\[?2[.\]]? [A-Z]", text[starts[-1].end() : links[0].start()]
        )
        if starts and is_contiguous and not is_body:
            text = text[: starts[-1].end()] + text[links[-1].end() :]
        text = _BACK_LINK.sub("", text)
    text = _CITATION_LINE.sub("", text).replace("footnote[", "[")
    return _NOTE_MARK.sub("", text).replace(". footnote ", ". ")


def drop_references(text: str) -> str:
    """Remove the text from a heading such as "References" on, if all of it matches citations."""
    for heading in list(_BACK_MATTER.finditer(text, len(text) // 4))[-_MAX_BACK_HEADINGS:]:
        tail = text[heading.end() - 1 :]
        blocks = [tail[start : start + 3000] for start in range(0, max(len(tail) - 1500, 1), 3000)]
        if all(map(_is_back_matter, blocks)):
            return text[: heading.start()]
    return text


def _is_back_matter(block: str) -> bool:
    """Return whether `block` has citations. Numbered paragraphs of a speech have numbers only."""
    citation_count = len(_CITATION.findall(block))
    has_sources = _SOURCE_MARK.search(block) is not None
    return citation_count > len(block) / 1500 and has_sources
