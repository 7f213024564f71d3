"""The text and metadata of an HTML page."""

import re
from typing import Any

from cbtext_spark.text.dates import find_dates

_LAST_UPDATE = re.compile(r"(?i)last update[d:\s]{1,20}(.{0,30})", re.DOTALL)
_MAX_HEADING_CHARACTERS = 600


def extract_page(html: str) -> tuple[str, dict[str, str]]:
    """Return the main text of `html`, and its title, url, site and dates."""
    from trafilatura import bare_extraction, load_html

    page: Any = bare_extraction(
        html,
        with_metadata=True,
        include_comments=False,
        # Only a date that the page declares, never one guessed from its text.
        date_extraction_params={"extensive_search": False, "original_date": True},
    )
    tree = load_html(html)
    if page is None or tree is None:
        return "", {}
    update = _LAST_UPDATE.search(tree.text_content())
    fields = {
        "title": page.title,
        "url": page.url,
        "site": page.sitename,
        "page_title": " ".join(tree.findtext(".//title", "").split()),
        "page_date": page.date,  # may be the date of a later edit
        "page_update": update and next(map(str, find_dates(update[1], "month_first")), None),
    }
    text = page.text or ""
    if (heading := _find_table_heading(tree)) and heading[0] not in text.splitlines():
        text = "\n".join([*heading, text])
    return text, {name: value for name, value in fields.items() if value}


def _find_table_heading(tree: Any) -> list[str]:
    """Return the lines of a short, dated first cell, in a page that is laid out with tables."""
    for cell in tree.xpath("(//td[not(.//td)][normalize-space()])[position() <= 3]"):
        lines = [" ".join(part.split()) for part in cell.itertext() if part.strip()]
        heading = " ".join(lines)
        is_byline = re.match(r"(?i)(remarks|speech|testimony|statement) (by|of) ", heading)
        if is_byline and len(heading) < _MAX_HEADING_CHARACTERS:
            return lines
    return []
