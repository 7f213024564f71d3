"""PDFs with some scanned pages, on a machine without OCR."""

import io

import pytest
from PIL import Image, ImageDraw, ImageFont
from pypdfium2 import PdfDocument

from cbtext_spark.io import converters
from tests.support import get_data_path

LINE = "We expect that prices will settle over the coming year, as demand slows."


def draw_page(line_count, has_chart, angle=0):
    image = Image.new("L", (1240, 1754), 245)
    draw = ImageDraw.Draw(image)
    font = ImageFont.load_default(24)
    for number in range(line_count):
        draw.text((140, 140 + 36 * number), LINE, 20, font)
    if has_chart:
        draw.rectangle((200, 900, 1050, 1500), outline=20, width=3)
        draw.line([(200 + 50 * n, 1200 + 17 * n * (-1) ** n) for n in range(17)], 60, 4)
        for number in range(8):
            draw.text((200 + 110 * number, 1520), str(2000 + number), 20, font)
    draw.text((610, 1640), "12", 20, font)
    file = io.BytesIO()
    image.rotate(angle, fillcolor=245).save(file, "PDF", resolution=150)
    return PdfDocument(file.getvalue())


@pytest.mark.parametrize(
    ("page", "is_rejected"),
    [
        ((20, False), True),
        ((1, False, 2), True),
        ((12, True), True),
        ((1, True), False),
        ((0, False), False),
    ],
)
def test_only_a_page_of_text_needs_ocr(ingest, tmp_path, monkeypatch, page, is_rejected):
    monkeypatch.setattr(converters, "_has_ocr", lambda: False)
    document = PdfDocument(next(get_data_path("raw").glob("FOMCpresconf*.pdf")))
    document.import_pages(draw_page(*page))
    document.save(tmp_path / "2020-01-07.pdf")
    [record] = ingest(tmp_path / "2020-01-07.pdf", bank="Fed")
    assert record.get("cause") == ("needs_ocr" if is_rejected else None)
    assert ('pip install ".[ocr]"' in record.get("reason", "")) == is_rejected
