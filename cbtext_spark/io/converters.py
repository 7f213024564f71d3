"""Text extraction from PDF, Word, PowerPoint, HTML, XML, Markdown, plain-text, image and audio files."""

import io
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from importlib.util import find_spec
from typing import Any, NamedTuple
from zipfile import ZipFile

from cbtext_spark.io import limits
from cbtext_spark.io.audio import AUDIO_SUFFIXES, DEFAULT_AUDIO_MODEL, transcribe_audio
from cbtext_spark.io.columns import DOCUMENT_COLUMNS, match_columns
from cbtext_spark.io.decoding import open_text
from cbtext_spark.io.scans import is_image_page, shows_untranscribed_text
from cbtext_spark.io.web_pages import extract_page
from cbtext_spark.text.language import is_english, is_gibberish

_OCR_DPI = 200
_MIN_CHARACTERS_PER_PAGE = 20
_FIELD = re.compile(r"([A-Za-z_]{2,20}) ?[=:] ?(.*)")
_TURN = re.compile(r"^[^\s/]+[.?!]$|\s.*[.?!]$|(?:\S+ ){12}")


class ConvertedDocument(NamedTuple):
    text: str
    fields: dict[str, str] = {}  # explicit metadata, by role
    transcribed_by: str | None = None  # the model, for a recording


def convert_document(
    content: bytes, suffix: str, encoding: str | None, audio_model: str | None = None
) -> ConvertedDocument:
    try:
        if suffix in AUDIO_SUFFIXES:
            model = audio_model or DEFAULT_AUDIO_MODEL
            return ConvertedDocument(transcribe_audio(content, model), transcribed_by=model)
        return CONVERTERS[suffix](content, encoding)
    except Exception as error:
        raise limits.to_unreadable_error(error) from None


def _decode_text(content: bytes, encoding: str | None) -> str:
    return open_text(io.BytesIO(content), encoding).read()


def _convert_plain_text(content: bytes, encoding: str | None) -> ConvertedDocument:
    """Return the text, with leading `KEY=value` or `key: value` lines parsed as fields."""
    lines = _decode_text(content, encoding).strip().splitlines(keepends=True)
    metadata: dict[str, str] = {}
    body_start = 0
    for index, line in enumerate(lines):
        field = _FIELD.fullmatch(line.strip())
        if line.strip() == "---" and metadata:
            body_start = index + 1
            break
        if not field and line.strip() != "---" or field and field[1] in metadata:
            break
        if field:
            value = field[2].strip("\"' ")
            has_role = match_columns([field[1]], DOCUMENT_COLUMNS).keys() - {"text"}
            if not has_role and _TURN.search(value):  # a transcript's "NAME: ..." is body
                break
            metadata[field[1]] = value
        body_start = index + 1
    fields = _map_fields_to_roles(metadata)
    return ConvertedDocument("".join(lines[body_start:] if fields else lines).strip(), fields)


def _map_fields_to_roles(metadata: dict[str, str]) -> dict[str, str]:
    values = list(metadata.values())
    indices = match_columns(metadata, DOCUMENT_COLUMNS)
    return {role: values[n] for role, n in indices.items() if role != "text" and values[n]}


def _convert_markdown(content: bytes, encoding: str | None) -> ConvertedDocument:
    from lxml.html import fromstring
    from markdown_it import MarkdownIt

    document = _convert_plain_text(content, encoding)
    return document._replace(
        text=fromstring(f"<div>{MarkdownIt().render(document.text)}</div>").text_content()
    )


def _convert_html(content: bytes, encoding: str | None) -> ConvertedDocument:
    return ConvertedDocument(*extract_page(_decode_text(content, encoding)))


def _convert_xml(content: bytes, _encoding: str | None) -> ConvertedDocument:
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, no_network=True, remove_comments=True)
    root = etree.fromstring(content, parser)

    def extract_text(element: Any) -> str:
        is_inline = (element.text or "").strip() or any(
            (part.tail or "").strip() for part in element
        )
        return "".join(element.itertext()) if is_inline else "\n".join(map(extract_text, element))

    elements = {
        etree.QName(element).localname: element for element in reversed(list(root.iter("{*}*")))
    }
    names = [name for name, element in elements.items() if element is not root]
    indices = match_columns(names, DOCUMENT_COLUMNS)
    metadata = {role: extract_text(elements[names[n]]).strip() for role, n in indices.items()}
    if "date" in indices and len(root.findall(f"./*/{{*}}{names[indices['date']]}")) > 1:
        raise limits.UnreadableError("unreadable", "it holds several records; save them as a table")
    bodies = root.findall(f".//{{*}}{names[indices['text']]}") if "text" in indices else [root]
    fields = _map_fields_to_roles(dict(root.attrib)) | _map_fields_to_roles(metadata)
    return ConvertedDocument("\n".join(map(extract_text, bodies)).strip(), fields)


def _open_office_file(content: bytes) -> io.BytesIO:
    limits.check_zip(ZipFile(io.BytesIO(content)), limits.compute_expansion_limit(len(content)))
    return io.BytesIO(content)


def _convert_word(content: bytes, _encoding: str | None) -> ConvertedDocument:
    """Return the paragraphs as with all tracked changes accepted, content controls included."""
    from docx import Document

    def extract_paragraph(paragraph: Any) -> str:
        runs = paragraph.xpath(".//w:r[not(ancestor::w:del or ancestor::w:moveFrom)]")
        return "".join(
            run.text for run in runs if next(run.iterancestors(paragraph.tag)) is paragraph
        )

    body = Document(_open_office_file(content)).element.body
    paragraphs = body.xpath(".//w:p[not(ancestor::*[local-name() = 'Fallback'])]")
    return ConvertedDocument("\n".join(map(extract_paragraph, paragraphs)))


def _convert_powerpoint(content: bytes, _encoding: str | None) -> ConvertedDocument:
    from pptx import Presentation

    def iterate_lines(shapes: Any) -> Iterator[str]:
        for shape in shapes:
            yield from (
                [shape.text]
                if shape.has_text_frame
                else iterate_lines(getattr(shape, "shapes", []))
            )

    slides = []
    for slide in Presentation(_open_office_file(content)).slides:
        notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
        slides.append("\n".join([*iterate_lines(slide.shapes), notes.text if notes else ""]))
    return ConvertedDocument("\f".join(slides))


def _convert_pdf(content: bytes, _encoding: str | None) -> ConvertedDocument:
    from pypdfium2 import PdfDocument

    pages = PdfDocument(content)
    if len(pages) > limits.MAX_PAGES:
        raise limits.build_size_error(f"it has over {limits.MAX_PAGES:,} pages")
    texts = [page.get_textpage().get_text_range() for page in pages]
    text = "\f".join(texts)
    reason = "it is a scan with no text layer"
    if len(text.strip()) < _MIN_CHARACTERS_PER_PAGE * len(pages):
        indices = list(range(len(pages)))
    elif not is_english(text) and is_gibberish(text):
        indices = list(range(len(pages)))
        reason = "its text layer is gibberish"
    else:
        indices = [n for n, page in enumerate(pages) if _needs_ocr(page, texts[n])]
        reason = f"{len(indices)} of its {len(pages)} pages are scans with no text layer"
    if indices:
        images = (pages[n].render(scale=_OCR_DPI / 72, grayscale=True).to_pil() for n in indices)
        for index, page_text in zip(indices, _run_ocr(images, reason), strict=True):
            texts[index] = page_text
    return ConvertedDocument("\f".join(texts))


def _needs_ocr(page: Any, text: str) -> bool:
    """Return whether `page` is a scan. One that is a figure or blank needs no OCR to be accepted."""
    if not is_image_page(page, text):
        return False
    has_text_layer = len(text.strip()) >= _MIN_CHARACTERS_PER_PAGE
    return (_has_ocr() and not has_text_layer) or shows_untranscribed_text(page, text)


def _convert_image(content: bytes, _encoding: str | None) -> ConvertedDocument:
    from PIL import Image, ImageSequence

    images = ImageSequence.Iterator(Image.open(io.BytesIO(content)))
    return ConvertedDocument("\f".join(_run_ocr(images, "it is an image")))


def _has_ocr() -> bool:
    return bool(find_spec("pytesseract") and shutil.which("tesseract"))


def _run_ocr(images: Iterable[Any], reason: str) -> list[str]:
    if not _has_ocr():
        hint = 'install Tesseract and the ocr extra (pip install ".[ocr]")'
        raise limits.UnreadableError("needs_ocr", f"{reason}; to read it, {hint}")
    from pytesseract import image_to_string

    return [image_to_string(image.convert("L"), "eng") for image in images]


CONVERTERS: dict[str, Callable[[bytes, str | None], ConvertedDocument]] = {
    **dict.fromkeys([".txt", ".text"], _convert_plain_text),
    **dict.fromkeys([".md", ".markdown"], _convert_markdown),
    **dict.fromkeys([".html", ".htm", ".xhtml"], _convert_html),
    **dict.fromkeys([".png", ".jpg", ".jpeg", ".tif", ".tiff"], _convert_image),
    ".xml": _convert_xml,
    ".docx": _convert_word,
    ".pptx": _convert_powerpoint,
    ".pdf": _convert_pdf,
}
DOCUMENT_SUFFIXES = (*CONVERTERS, *AUDIO_SUFFIXES)
