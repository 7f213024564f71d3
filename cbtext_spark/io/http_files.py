"""The download of one file over HTTP, which resumes after a cut or a timeout."""

import re
import shutil
from collections.abc import Callable
from email.utils import formatdate
from http import HTTPStatus
from http.client import IncompleteRead
from pathlib import Path
from typing import Any
from urllib.error import HTTPError, URLError
from urllib.parse import urlparse
from urllib.request import Request, urlopen

from rich.console import Console
from rich.progress import wrap_file

TIMEOUT_SECONDS = 60
_MAX_STALLED_ATTEMPTS = 3  # in a row, that get no further than an earlier one


class TruncatedError(ValueError):
    """A response ended before its Content-Length, or is not the requested range."""


_TRANSIENT_ERRORS = (TruncatedError, IncompleteRead, ConnectionResetError, TimeoutError)


def open_url(url: str, headers: dict[str, str] | None = None) -> Any:
    if urlparse(url).scheme not in ("http", "https"):
        raise ValueError("the URL is not http or https")
    request = Request(url, headers={"User-Agent": "cbtext-spark", **(headers or {})})
    try:
        return urlopen(request, timeout=TIMEOUT_SECONDS)
    except URLError as error:
        raise error.reason if isinstance(error.reason, _TRANSIENT_ERRORS) else error from None


class _PartialFile:
    """The bytes of `path` so far, and the server's name for their version. Both files are hidden."""

    def __init__(self, path: Path) -> None:
        self.content = path.with_name(f".{path.name}.part")
        self.validator = path.with_name(f".{path.name}.validator")

    def get_size(self) -> int:
        return self.content.stat().st_size if self.content.exists() else 0

    def build_range_headers(self) -> dict[str, str]:
        validator = self.validator.read_text() if self.validator.exists() else ""
        headers = {"Range": f"bytes={self.get_size()}-", "If-Range": validator}
        return headers if validator and self.get_size() else {}

    def start_version(self, headers: Any) -> None:
        self.delete()
        self.content.parent.mkdir(parents=True, exist_ok=True)
        tag = headers.get("ETag", "W/")  # If-Range does not allow a weak tag
        self.validator.write_text(headers.get("Last-Modified", "") if tag[:2] == "W/" else tag)

    def delete(self) -> None:
        self.content.unlink(missing_ok=True)
        self.validator.unlink(missing_ok=True)


def fetch_file(url: str, path: Path, print_message: Callable[[str], None]) -> Path:
    """Download `url` to `path`, unless that is up to date, and return `path`."""
    partial = _PartialFile(path)
    largest_size = partial.get_size()
    stalled_count = 0
    while True:
        try:
            if not _fetch_rest(url, path, partial):
                print_message(f"{path.name} is up to date")
            return path
        except _TRANSIENT_ERRORS as error:
            stalled_count = 0 if partial.get_size() > largest_size else stalled_count + 1
            largest_size = max(largest_size, partial.get_size())
            if stalled_count == _MAX_STALLED_ATTEMPTS:
                raise
            print_message(f"{path.name}: {error}; retrying")


def _fetch_rest(url: str, path: Path, partial: _PartialFile) -> bool:
    """Complete `partial`, and move it to `path`; return False if the server has nothing newer."""
    headers = partial.build_range_headers()
    if path.exists() and not headers:
        headers["If-Modified-Since"] = formatdate(path.stat().st_mtime, usegmt=True)
    try:
        response = open_url(url, headers)
    except HTTPError as error:
        if error.code == HTTPStatus.NOT_MODIFIED:
            return False
        if error.code != HTTPStatus.RANGE_NOT_SATISFIABLE:
            raise
        partial.delete()
        raise TruncatedError("the server refused to resume") from None
    with response:
        size = _prepare_partial_file(response, partial)
        remaining = max(size - partial.get_size(), 0)
        bar = wrap_file(response, remaining, description=path.name, console=Console(stderr=True))
        with bar as source, partial.content.open("ab") as target:
            shutil.copyfileobj(source, target)
    if size and partial.get_size() != size:
        raise TruncatedError(f"it ended after {partial.get_size():,} of {size:,} bytes")
    partial.content.replace(path)
    partial.delete()
    return True


def _prepare_partial_file(response: Any, partial: _PartialFile) -> int:
    """Make `partial` end where `response` starts; return the whole file's size, or 0 if unknown."""
    if response.headers.get_content_type() == "text/html":
        raise ValueError("it sent a web page, not the file")
    if response.status != HTTPStatus.PARTIAL_CONTENT:
        partial.start_version(response.headers)
        return int(response.headers.get("Content-Length") or 0)
    content_range = response.headers.get("Content-Range", "")
    if match := re.fullmatch(rf"bytes {partial.get_size()}-\d+/(\d+)", content_range):
        return int(match[1])
    partial.delete()
    raise TruncatedError("the server sent another range")
