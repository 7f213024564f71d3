"""Recognition of scanned PDF pages that hold text, with no OCR."""

from typing import Any

import numpy as np

_MAX_STAMP_CHARACTERS = 200  # of a header or stamp in the text layer of a scanned page
_PIXELS_PER_POINT = 1.5
_MARGIN_SHARE = 0.04  # cropped, since a scan's edges are often black
_GLYPH_HEIGHTS = (4, 40)  # in pixels
_MAX_GLYPH_WIDTH = 150  # in pixels; letters may touch
_MAX_BLANK_GLYPHS = 15  # a page number, and specks
_MAX_FIGURE_GLYPHS = 400  # a title, axis labels and a source note


def is_image_page(page: Any, text: str) -> bool:
    """Return whether the PDFium `page` has little `text`, and images that cover most of it."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    if len(text.strip()) >= _MAX_STAMP_CHARACTERS:
        return False
    bounds = (image.get_bounds() for image in page.get_objects([FPDF_PAGEOBJ_IMAGE]))
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in bounds)
    return bool(area > 0.5 * page.get_width() * page.get_height())


def shows_untranscribed_text(page: Any, text: str) -> bool:
    """Return whether `page` shows more than `text`, a figure with its labels, or nothing.

    Connected dark pixels of a letter's size count as a glyph, and larger ones as a drawing.
    """
    from scipy import ndimage

    pixels = np.asarray(page.render(scale=_PIXELS_PER_POINT, grayscale=True).to_pil().convert("L"))
    top, left = (int(_MARGIN_SHARE * size) for size in pixels.shape)
    pixels = pixels[top : len(pixels) - top, left : pixels.shape[1] - left]
    labels, _ = ndimage.label(pixels < 0.7 * np.median(pixels), np.ones((3, 3)))
    glyph_areas = []
    drawing_area = 0
    for rows, columns in ndimage.find_objects(labels):
        height = rows.stop - rows.start
        width = columns.stop - columns.start
        if height > _GLYPH_HEIGHTS[1] or width > _MAX_GLYPH_WIDTH:
            drawing_area += height * width
        elif height >= _GLYPH_HEIGHTS[0]:
            glyph_areas.append(height * width)
    glyph_count = len(glyph_areas) - len("".join(text.split()))
    is_figure = drawing_area > 2 * sum(glyph_areas)
    return glyph_count > (_MAX_FIGURE_GLYPHS if is_figure else _MAX_BLANK_GLYPHS)
