"""A record's bank, date, speaker, title and kind, each from the best evidence that it has.

Each `_list_*` method yields (origin, value) from the strongest evidence to the weakest.
"""

import datetime as dt
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from cbtext_spark.ingest.parse import cleaning
from cbtext_spark.ingest.parse.speaker_labels import is_meeting_transcript
from cbtext_spark.ingest.read.options import ReadOptions
from cbtext_spark.io.columns import normalize_kind, normalize_name
from cbtext_spark.io.limits import UnreadableError
from cbtext_spark.text import headings
from cbtext_spark.text.banks import ECB, BankRegistry
from cbtext_spark.text.dates import DateError, Order, find_date_in_name, find_dates, parse_date
from cbtext_spark.text.kinds import infer_kind, infer_kind_from_opening
from cbtext_spark.text.lemmas import load_common_words
from cbtext_spark.text.speakers import is_placeholder, strip_offices

type Evidence = Iterator[tuple[str, Any]]

DEFAULT_BANK_ORIGIN = "input.bank"
_PUBLISHED = re.compile(
    r"(?im)^\W{0,9}(?:publication date|date of publication|published(?: on)?|release date|"
    r"(?:not to be )?released(?: on| until)?|for (?:immediate )?release|embargo(?:ed)?)\b(.{0,60}(?:\n.{0,40}){0,2})"
)
_DAY_RANGE = re.compile(r"(?<![\d/.-])\b(\d\d?) ?[-–] ?\d\d?\b(?![-/.]\d)")
_DOTTED_DATE = re.compile(r"\b\d\d?\.\d\d?\.\d{4}")  # always day first
_MINUTES_OPENING = re.compile(r"(?i)\s*(account|minutes) of the")
_EARLY_TITLE = re.compile(r"\s*(Mr|Ms|Mrs|M|Dr|Sir|Prof|(The\s+)?Bank\s+of\s+\w+)\b")
_RELEASE_COLUMNS = ("releasedate", "publicationdate", "datepublished", "publisheddate", "published")
# The date of a form's version or of an edit, and the rest of a line from a second delivery on.
_OTHER_DATE = re.compile(
    r"(?i)\b(?:updated|revised|modified|last update|version|next meeting)\W+(?:on )?[\w ./]{0,16},? ?\d{4}"
    r"|(?<=\d{4})(?:;|[,.]? \(?(?:and|again|also|repeated)\b)(?!.*(?:publish|releas|broadcast)).*"
)
_FIRST_SENTENCE_CHARACTERS = 700  # with a letterhead
_MAX_RELEASE_DELAY = dt.timedelta(60)  # a later date on a page is that of an edit


@dataclass(frozen=True)
class MetadataResolver:
    fields: dict[str, str]  # by role: columns, or a file's front matter and page metadata
    text: str
    path: list[str]  # the last parts of the source
    layout: str
    is_file: bool
    options: ReadOptions
    order: Order | None
    banks: BankRegistry
    user_columns: str | None = None

    def resolve_metadata(self) -> tuple[dict[str, Any], dict[str, str]]:
        """Return the value of each of the five fields, and the origin of each that has one."""
        values: dict[str, Any] = {}
        origins = {}

        def select_value(name: str, evidence: Evidence) -> None:
            origin, values[name] = next((pair for pair in evidence if pair[1]), ("", None))
            if origin:
                origins[name] = origin

        select_value("kind", self._list_kinds())
        try:
            select_value("date", self._list_dates(values["kind"]))
        except DateError as error:
            raise UnreadableError("bad_date", f"its date is unusable: {error}") from None
        select_value("bank", self._list_banks(values["kind"]))
        select_value("speaker", self._list_speakers(values["kind"]))
        select_value("title", self._list_titles())
        if not values["date"]:
            hint = "; put one in its name, or in a table of file and date beside it" * self.is_file
            raise UnreadableError("no_date", f"it has no date{hint}")
        if not values["bank"]:
            raise UnreadableError("no_bank", "it names no bank; add --set input.bank=NAME")
        speaker = strip_offices(values["speaker"] or "")
        return values | {
            "speaker": speaker if speaker and not is_placeholder(speaker) else None
        }, origins

    @cached_property
    def _opening(self) -> str:
        return cleaning.prepare_heading(self.text[: headings.OPENING_CHARACTERS])

    @cached_property
    def _heading(self) -> headings.Heading:
        return headings.parse_heading(self._opening)

    def _list_kinds(self) -> Evidence:
        yield "column", normalize_kind(self.fields.get("kind", ""))
        yield "body", is_meeting_transcript(self.text) and "transcript"
        if self.is_file:
            yield "description", infer_kind(self.fields.get("description", ""))
            yield "heading", self._heading.find_kind()
            yield "path", infer_kind(*reversed(self.path[-2:]))
            yield "page", infer_kind(self.fields.get("page_title", "").partition(",")[0])
        else:
            yield "column name", infer_kind(self.layout)
            yield "path", infer_kind(self.path[-1])
            if _MINUTES_OPENING.match(self.text):
                yield "heading", "minutes"
        if not (self.fields.get("speaker") or self.is_file and self._heading.byline):
            opening = self._opening if self.is_file else self.text[: headings.OPENING_CHARACTERS]
            yield "opening", infer_kind_from_opening(f"{self.fields.get('title', '')}\n{opening}")
        yield "default", "speech"

    def _list_dates(self, kind: str) -> Evidence:
        if kind in ("minutes", "statement") and "date" not in self.options.columns:
            cells = {normalize_name(k): v for k, v in json.loads(self.user_columns or "{}").items()}
            for name in _RELEASE_COLUMNS:
                if re.search(r"\d", cells.get(name, "")):
                    yield "release column", parse_date(cells[name], self.order)
        column_error = None
        try:
            yield "column", "date" in self.fields and parse_date(self.fields["date"], self.order)
        except DateError as error:
            if not self.is_file or error.is_ambiguous:
                raise
            column_error = error
        if self.is_file:
            yield from self._list_file_dates(kind)
        if column_error:
            raise column_error

    def _list_file_dates(self, kind: str) -> Evidence:
        order = self.options.date_order
        heading = self._heading
        for match in _PUBLISHED.finditer(self._opening) if not heading.byline else ():
            yield "release line", next(iter(find_dates(match[1], order)), None)
        page_dates = [
            parse_date(self.fields[name])
            for name in ("page_date", "page_update")
            if name in self.fields
        ]
        ambiguity = None
        lines = [_OTHER_DATE.sub("", line) for line in heading.lines]
        later_dates = [("page", date) for date in page_dates]
        with suppress(DateError):
            later_dates[:0] = [("heading", date) for date in find_dates(" | ".join(lines), order)]
        for origin, line in (
            ("description", _OTHER_DATE.sub("", self.fields.get("description", ""))),
            ("byline", _OTHER_DATE.sub("", heading.byline)),
            # A short line with a date takes precedence over a title that mentions one.
            *(("heading", line) for line in sorted(lines, key=lambda t: len(t) > 40)),
            ("heading", " ".join(lines)),
        ):
            # A speech is dated by its event's first day, and a decision by its meeting's last.
            line = _DAY_RANGE.sub(r"\1", line) if kind == "speech" else line
            try:
                dates = find_dates(
                    line, order or ("day_first" if _DOTTED_DATE.search(line) else None)
                )
            except DateError as error:
                ambiguity = error
                dates = []
            # Minutes name their meeting's day, which a publication day soon after it outranks.
            for name, date in later_dates if dates and kind == "minutes" else ():
                yield name, dt.timedelta(0) < date - dates[-1] <= _MAX_RELEASE_DELAY and date
            yield origin, dates and dates[-1]
        if ambiguity:
            raise ambiguity
        # The BIS's early bylines end in day/month/year, with two digits for the year.
        early = re.search(r"\d\d?/\d\d?/\d\d(?=\.| +\(| *\n)", self._opening[:700])
        if early and _EARLY_TITLE.match(self._opening):
            yield "byline", parse_date(early[0], "day_first")
        if dotted := re.match(r"\s*(\d\d\.\d\d\.\d\d)\s*\n", self._opening):
            yield "heading", parse_date(dotted[1], "day_first")
        yield "page", next(iter(find_dates(self.fields.get("page_title", ""), order)), None)
        yield "page", "page_date" in self.fields and page_dates[0]
        for part in [*reversed(self.path), "-".join(self.path[:-1])]:
            yield "path", find_date_in_name(part, order)

    def _list_banks(self, kind: str) -> Evidence:
        banks = self.banks
        fields = self.fields
        yield "column", fields.get("bank")
        if self.layout != "ecb":
            yield "description", banks.find_affiliation(fields.get("description", ""))
        yield "country", fields.get("country")
        yield "layout", self.layout == "ecb" and ECB
        yield "byline", banks.find_affiliation(self._heading.byline)
        yield "url", banks.find_by_url(fields.get("url", ""))
        yield "heading", self._heading.find_bank(banks)
        yield "page", banks.find_by_name_or_country(fields.get("site", ""))
        for part in re.split(r"[:|]| - ", fields.get("page_title", "")):
            yield "page", banks.find_by_name(part)
        yield "path", banks.find_by_path(self.path)
        yield "url", banks.find_by_url(self.text[:1000].replace("@", " www."))
        if _MINUTES_OPENING.match(self.text):
            yield "heading", banks.find_mention(self.text[:200].partition(".")[0])
        if self.is_file:
            yield "heading", banks.find_issuer(self._opening)
        yield DEFAULT_BANK_ORIGIN, self.options.bank
        if kind in ("minutes", "statement", "transcript"):  # which open with their own bank
            yield "opening", banks.find_mention(self._opening[:_FIRST_SENTENCE_CHARACTERS])
        if self.is_file and re.search(r"(?i)\bgovernor\b", " ".join(self._heading.lines)):
            yield "body", banks.find_dominant_mention(self.text)  # a cover page may name no bank

    def _list_speakers(self, kind: str) -> Evidence:
        yield "column", self.fields.get("speaker")
        yield "description", headings.extract_speaker([self.fields.get("description", "")])
        if not self.is_file or kind in ("minutes", "transcript"):
            return
        yield "heading", self._heading.find_speaker()
        name = self.path[-1]
        if field := re.search(r"(?i)speaker=([^_=]+?)(?:_|\.\w+$|$)", name):
            yield "path", field[1]
        match = re.fullmatch(r"([a-z]{4,})\d{8}[a-z\d]?\.\w+", name)
        if match and match[1] not in load_common_words() and not self.banks.find_by_path([name]):
            yield "path", match[1].title()

    def _list_titles(self) -> Evidence:
        yield "column", self.fields.get("title")
        if self.is_file:
            yield "heading", self._heading.find_title(self.banks)
