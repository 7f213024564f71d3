"""Downloads of the public corpora from their publishers."""

import html
import re
import shutil
from collections.abc import Callable
from email.utils import formatdate
from http.client import HTTPException, IncompleteRead
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.error import HTTPError
from urllib.parse import urljoin, urlparse
from urllib.request import Request, urlopen

from rich.console import Console
from rich.progress import wrap_file

from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.io.table_writers import write_atomically

_MAX_ATTEMPTS = 3


class TruncatedError(ValueError):
    """A response ended before its Content-Length."""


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
        return [
            _fetch_file(link, directory / _get_file_name(link), print_message) for link in links
        ]
    except (OSError, HTTPException, ValueError) as error:
        raise UserError(
            f"The download from {urlparse(url).hostname} failed: {error}. {hint}"
        ) from None


def _get_file_name(url: str) -> str:
    return PurePosixPath(urlparse(url).path).name


def _open_url(url: str, **headers: str) -> Any:
    if urlparse(url).scheme not in ("http", "https"):
        raise ValueError("the URL is not http or https")
    return urlopen(Request(url, headers={"User-Agent": "cbtext-spark", **headers}), timeout=60)


def _find_links(page: str, pattern: str) -> list[str]:
    with _open_url(page) as response:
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


def _fetch_file(url: str, path: Path, print_message: Callable[[str], None]) -> Path:
    for _ in range(_MAX_ATTEMPTS - 1):
        try:
            return _fetch_once(url, path, print_message)
        except (TruncatedError, IncompleteRead, ConnectionResetError) as error:
            print_message(f"{path.name}: {error}; retrying")
    return _fetch_once(url, path, print_message)


def _fetch_once(url: str, path: Path, print_message: Callable[[str], None]) -> Path:
    headers = (
        {"If-Modified-Since": formatdate(path.stat().st_mtime, usegmt=True)}
        if path.exists()
        else {}
    )
    try:
        response = _open_url(url, **headers)
    except HTTPError as error:
        if error.code != 304:
            raise
        print_message(f"{path.name} is up to date")
        return path
    size = int(response.headers.get("Content-Length") or 0)

    def save_response(temporary_path: Path) -> None:
        if response.headers.get_content_type() == "text/html":
            raise ValueError("it sent a web page, not the file")
        bar = wrap_file(response, size, description=path.name, console=Console(stderr=True))
        with bar as source, temporary_path.open("wb") as target:
            shutil.copyfileobj(source, target)
        if size and temporary_path.stat().st_size != size:
            raise TruncatedError(
                f"it ended after {temporary_path.stat().st_size:,} of {size:,} bytes"
            )

    with response:
        write_atomically(path, save_response)
    return path
