"""Rules that convert `text` to `clean_text`. Each rule starts with a cheap applicability check."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import lru_cache
from itertools import filterfalse, pairwise
from operator import itemgetter

import re2

from cbtext_spark.ingest.parse import notes
from cbtext_spark.ingest.parse.citations import drop_citations
from cbtext_spark.ingest.parse.speaker_labels import is_label_line
from cbtext_spark.text.lemmas import load_common_words
from cbtext_spark.text.word_lists import parse_entries, read_data_file

_MOJIBAKE = re.compile("â[€\x80]|â‚¬|[ÃÂ][\x80-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]|ï¬|[\x91-\x97]")
_SPECIAL_CHARACTER = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b-\u200d\u2060\ufeff\ufffd\ufffe\ufb00-\ufb06]"
)
_PDF_HYPHEN = re.compile("(?<=[a-z])[\x02\ufffe](?=[a-z])")
_ENTITY = re.compile(r"&(?:amp|nbsp|quot|[lr][sd]quo|[mn]dash|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_BLOCK_TAG = re.compile(
    r"(?i)</?(?:p|br|div|li|[ou]l|h[1-6]|blockquote)(?: \w+=[^<>]{1,500}| ?/)?>"
)
_INLINE_TAG = re.compile(r"(?i)</?(?:[abiu]|em|strong|span|su[bp]|font)(?: \w+=[^<>]{1,500})?>")
_TERMINAL_ESCAPE = re.compile(r"\x1b\[[\d;]{0,20}m")
_PAGE_NUMBER = re.compile(r"(?i)(?:page )?[-– ]*\d{1,3}(?: ?(?:of|/) ?\d{1,3})?[-– ]*")
_HYPHENATED_WORD = re.compile(r"-\n(?<=[a-z]-\n)([a-z]+)")
_AFTER_LIGATURE = re.compile(r"(f[il]) ([a-z]+)")
_LOST_LIGATURE = re.compile(r"[ ‡]ation(?:(?<=[Ii]n.ation)|(?<=[Dd]e.ation))")
_LAST_WORD = re.compile(r"[A-Za-z]+$")
_MISSING_SPACE = re.compile(r"\.(?=[A-Z](?:[a-z]| [a-z]))(?<=[a-z\d][a-z\d%)]\.)")
_UNMAPPED_LIGATURE = re.compile("([A-Za-z]{0,20})\ufffe([a-z]+)")
_CHARACTER_ID = re.compile(r"\(cid:(1[2-9]\d|2[0-4]\d|25[0-5])\)")
_LETTER_SPACED = re.compile(r"(?m)^ *(?:\S {1,3}){6,60}\S? *$")
_LIGATURES = ("", "fi", "fl", "ff", "ffi", "ffl")
_URL = re.compile(r"(?:https?://|www\.)[^\s<>\"”]*[^\s<>\"”.,;:)]")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+")
# RE2 finds these lines in one pass, where `re` would try each alternative on each line.
_BOILERPLATE = re2.compile(
    f"(?im)^(?:{'|'.join(parse_entries(read_data_file('boilerplate.txt')))})$".encode()
)
_NOTICE_WORD = re2.compile(b"(?i)javascript|cookie")
_PLAIN_BYTES = b"\n" + bytes(range(32, 127))
_NOTICE = re.compile(
    r"(?:requires|enable) javascript|cookie policy|cookies on th|(?:site|we) uses? (?:\w+ )?cookies"
)
_WEB_FOOTER = re.compile(
    r"You may also be interested in|Disclaimer\s?Please note|Related topics\n|Find out more about rel"
    r"|Was this page useful|Are you happy with this page|Subscribe to (?:our|receive)|Our use of cook"
)
_MAX_FOOTER_CHARACTERS = 1200
_PROSE_CAPITALS = frozenset("THE THAT WE IS ARE HAS HAVE TO IT WILL WAS IN AND".split())
_get_initial = itemgetter(0)
_MIN_MENU_LINES = 12
_MIN_HEADER_REPEATS = 3


def _extract_unusual_characters(text: str) -> str:
    """Return `text` without line feeds and printable ASCII, which makes it quick to search."""
    return text.encode(errors="replace").translate(None, _PLAIN_BYTES).decode()


def repair_encoding(text: str) -> str:
    if text.isascii() or not _MOJIBAKE.search(_extract_unusual_characters(text)):
        return text
    words = text.replace("â€\ufffd", "”").split(" ")
    return " ".join(word if word.isascii() else _repair_word(word) for word in words)


@lru_cache(maxsize=50_000)
def _repair_word(word: str) -> str:
    from ftfy import fix_encoding

    return fix_encoding(f" {word} ").strip(" ")


def normalize_characters(text: str) -> str:
    """Expand ligatures and HTML entities, and remove tags, soft hyphens and control codes."""
    if "<" in text:
        text = _INLINE_TAG.sub("", _BLOCK_TAG.sub("\n", text))
    if "\x1b" in text:
        text = _TERMINAL_ESCAPE.sub("", text)
    if "&" in text:
        text = _ENTITY.sub(lambda match: html.unescape(match[0]), text)
    if "\n" not in text and text.count("\\n") > 1:  # line breaks that were escaped twice
        text = re.sub(r"(?:\\r)?\\n", "\n", text)
    text = text.replace("\u02bc", "’")
    if "(cid:" in text:  # pdfminer's mark for a character code that the font does not map
        text = _CHARACTER_ID.sub(lambda m: bytes([int(m[1])]).decode("cp1252", "replace"), text)
    if "\ufffe" in text:
        text = _UNMAPPED_LIGATURE.sub(_restore_ligature, text)
    if _SPECIAL_CHARACTER.search(_extract_unusual_characters(text)):
        text = _PDF_HYPHEN.sub("-\n", re.sub("\xad\\s*\n\\s*", "", text))
        text = _SPECIAL_CHARACTER.sub(_normalize_character, text)
    return unicodedata.normalize("NFC", text)


def _restore_ligature(match: re.Match[str]) -> str:
    """Return the word that a ligature completes; PDFium also marks a hyphen with U+FFFE."""
    words = (match[1] + ligature + match[2] for ligature in _LIGATURES)
    return next((word for word in words if word.lower() in load_common_words()), match[0])


def _normalize_character(match: re.Match[str]) -> str:
    character = match[0]
    if character.isalpha():
        return unicodedata.normalize("NFKC", character)
    return "" if unicodedata.category(character) == "Cf" else " "


def normalize_whitespace(text: str) -> str:
    """Collapse runs of whitespace within lines, and remove empty lines."""
    lines = map(str.strip, simplify_whitespace(text).split("\n"))
    return "\n".join([" ".join(line.split()) if "  " in line else line for line in lines if line])


def simplify_whitespace(text: str) -> str:
    """Replace each whitespace character with a line feed if it ends a line, or else a space."""
    for character in filter(str.isspace, set(_extract_unusual_characters(text))):
        text = text.replace(character, " " if character.splitlines()[0] else "\n")
    return text


def _is_label(line: str) -> bool:
    """Return whether `line` is short, mostly capitalized and not a sentence, like a menu item."""
    if len(line) > 140 or line[-1] in ".?!;":
        return False
    words = line.split()
    if len(words) > 5 and line.isupper():  # some old speeches are in upper case
        return False
    return 2 * sum(map(str.islower, map(_get_initial, words))) <= len(words)


def _is_speaker_label(line: str, lines: list[str]) -> bool:
    """Return whether `line` is a name that follows whole sentences, which a page header does not."""
    if not is_label_line(line):
        return False
    endings = [previous[-1:] for previous, current in pairwise(lines) if current == line]
    return "?" in endings and sum(ending in ".?!" for ending in endings) > 0.7 * len(endings)


def drop_page_headers(text: str) -> str:
    lines = notes.BIS_FOOTER.sub("", text).split("\n")
    templates = [line.strip("0123456789 ") if 12 < len(line) <= 140 else "" for line in lines]
    repeated = (
        template
        for template, n in Counter(templates).items()
        if n >= _MIN_HEADER_REPEATS and template
    )
    headers = {template for template in repeated if _is_label(template)}
    headers -= {header for header in headers if _is_speaker_label(header, lines)}
    return "\n".join(
        line
        for line, template in zip(lines, templates, strict=True)
        if template not in headers and not (len(line) < 20 and _PAGE_NUMBER.fullmatch(line))
    )


def drop_boilerplate(text: str) -> str:
    def is_notice(line: str) -> bool:
        find_notice = _NOTICE.match if len(line) > 300 else _NOTICE.search
        return len(line) < 1000 and bool(find_notice(line.lower()))

    content = _BOILERPLATE.sub(b"", text.encode(errors="replace"))
    lines = filter(None, content.decode().split("\n"))
    return "\n".join(filterfalse(is_notice, lines) if _NOTICE_WORD.search(content) else lines)


def drop_web_footer(text: str) -> str:
    """Remove the end of a web page from a line such as "You may also be interested in"."""
    for match in _WEB_FOOTER.finditer(text, max(len(text) - _MAX_FOOTER_CHARACTERS, 0)):
        if (
            text[max(match.start() - 2, 0) : match.start()].endswith(("\n", ". "))
            or not match.start()
        ):
            return text[: match.start()]
    return text


def _is_menu(lines: list[str]) -> bool:
    """Return whether label `lines` are many, and not prose in capitals, which has function words."""
    words = " ".join(lines).split() if len(lines) >= _MIN_MENU_LINES else None
    return bool(words and sum(word in _PROSE_CAPITALS for word in words) < 0.1 * len(words))


def drop_menus(text: str) -> str:
    """Remove long runs of label lines: site menus, attendee lists and table cells."""
    lines = list(filter(None, text.split("\n")))
    end = 0
    kept_lines = lines.copy()
    for index in range(0, len(lines), _MIN_MENU_LINES):  # every menu has one of these lines
        if index >= end and _is_label(lines[index]):
            start = index
            while start > end and _is_label(lines[start - 1]):
                start -= 1
            end = index + 1
            while end < len(lines) and _is_label(lines[end]):
                end += 1
            if _is_menu(lines[start:end]):
                kept_lines[start:end] = [""] * (end - start)
    return "\n".join(filter(None, kept_lines))


def drop_urls_and_emails(text: str) -> str:
    if "http" in text or "www." in text:
        text = _URL.sub("", text)
    return _EMAIL.sub("", text) if "@" in text else text


def dehyphenate_words(text: str) -> str:
    """Join words hyphenated across lines; a compound such as "longer-term" keeps its hyphen."""

    def join_match(match: re.Match[str]) -> str:
        prefix = _LAST_WORD.search(text, max(0, match.start() - 30), match.start())
        is_word = prefix and (prefix[0] + match[1]).lower() in load_common_words()
        return match[1] if is_word else f"-{match[1]}"

    return _HYPHENATED_WORD.sub(join_match, text)


def repair_ligatures(text: str) -> str:
    """Repair words in which PDF extraction left a space after or in place of a ligature."""

    def join_match(match: re.Match[str]) -> str:
        prefix = _LAST_WORD.search(text, max(0, match.start() - 30), match.end(1))
        is_word = prefix and (prefix[0] + match[2]).lower() in load_common_words()
        return match[1] + match[2] if is_word else match[0]

    text = _AFTER_LIGATURE.sub(join_match, text)
    text = text.replace("Ɵ", "ti").replace("Ʃ", "tt")  # as Calibri's ligatures are extracted
    return _LOST_LIGATURE.sub("flation", text) if "‡" in text or " ation" in text else text


def separate_sentences(text: str) -> str:
    return _MISSING_SPACE.sub(". ", text)


RULES: tuple[Callable[[str], str], ...] = (
    repair_encoding,
    normalize_characters,
    notes.drop_page_notes,
    normalize_whitespace,
    drop_web_footer,
    drop_boilerplate,
    notes.drop_footnotes,
    notes.drop_references,
    drop_menus,
    drop_page_headers,
    drop_citations,
    drop_urls_and_emails,
    dehyphenate_words,
    repair_ligatures,
    separate_sentences,
)


def prepare_heading(opening: str) -> str:
    """Return a text's `opening` with its characters repaired, and without page headers."""
    opening = notes.BIS_FOOTER.sub("", normalize_characters(repair_encoding(opening)))
    opening = re.sub(r"â(?<=\dâ)(?=\d)", "–", opening)  # a garbled dash, its control codes lost
    lines = _LETTER_SPACED.sub(
        lambda match: re.sub(r"(?<=\S) ", "", match[0]), opening
    ).splitlines()
    return "\n".join(line for line in lines if not _PAGE_NUMBER.fullmatch(line.strip()[:20]))


def clean_text(text: str) -> str:
    for rule in RULES:
        text = rule(text)
    return text.strip()
