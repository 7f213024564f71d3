"""Downloads of the public corpora from their publishers."""

import html
import re
from collections.abc import Callable
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import urljoin, urlparse

from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.io.http_files import fetch_file, open_url


class Corpus(NamedTuple):
    url: str  # the file, or a page that links to the files
    file: str  # the pattern of their names
    terms: str


CORPORA = {
    "cbs": Corpus(
        "https://cbspeeches.com/",
        r"CBS_dataset[\w.]*\.(dta|csv)",
        "CBS dataset: cite Campiglio et al. (2025), and read the terms at https://cbspeeches.com/ "
        "before any use beyond research. The speeches remain their central banks'.",
    ),
    "ecb": Corpus(
        "https://www.ecb.europa.eu/press/key/shared/data/all_ECB_speeches.csv",
        r"all_ECB_speeches\.csv",
        "ECB speeches: name the ECB as the source. Its terms are linked from "
        "https://www.ecb.europa.eu/press/key/html/downloads.en.html",
    ),
    "bis": Corpus(
        "https://www.bis.org/pages/download-central-bankers-speeches/speeches.zip",
        r"speeches[-_]\d{4}\.zip",
        "BIS central bankers' speeches: name the BIS as the source, and read the terms at "
        "https://www.bis.org/cbspeeches/download.htm before any use beyond research.",
    ),
}


def download_corpus(
    name: str, directory: Path, url: str | None, print_message: Callable[[str], None]
) -> list[Path]:
    """Download the corpus `name` to `directory`, and return its paths.

    A cached file is downloaded again only if the publisher's copy is newer.
    """
    if name not in CORPORA:
        raise UserError(f"There is no corpus '{name}'. {suggest_name(name, CORPORA)}")
    corpus = CORPORA[name]
    print_message(corpus.terms)
    url = url or corpus.url
    hint = "Pass the file's URL with --url, or download it in a browser."
    try:
        links = (
            [url]
            if re.search(r"\.(csv|zip|dta)$", _get_file_name(url))
            else _find_links(url, corpus.file)
        )
        if not links:
            raise UserError(f"{url} no longer links to the files. {hint}")
        return [fetch_file(link, directory / _get_file_name(link), print_message) for link in links]
    except (OSError, HTTPException, ValueError) as error:
        raise UserError(
            f"The download from {urlparse(url).hostname} failed: {error}. {hint}"
        ) from None


def _get_file_name(url: str) -> str:
    return PurePosixPath(urlparse(url).path).name


def _find_links(page: str, pattern: str) -> list[str]:
    with open_url(page) as response:
        targets = re.findall(
            r"""href=["']([^"']+)""", response.read(10 << 20).decode(errors="replace")
        )
        page = response.url  # after redirects
    links = (urljoin(page, html.unescape(target)) for target in targets)
    # dl=0 is Dropbox's preview page, and dl=1 the file.
    by_name = {_get_file_name(link): link.replace("dl=0", "dl=1") for link in links}
    # Of one corpus in two formats, the later suffix is kept: .dta over .csv.
    names = {
        PurePosixPath(name).stem: name for name in sorted(by_name) if re.fullmatch(pattern, name)
    }
    return [by_name[name] for name in names.values()]
