"""Decoding of text files."""

import io
from typing import BinaryIO, TextIO

from cbtext_spark.io.limits import MAX_DETECTION_BYTES, UnreadableError

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]


def open_text(stream: BinaryIO, encoding: str | None) -> TextIO:
    """Return `stream` as text in `encoding`, or in the detected one; line ends are unchanged."""
    if encoding is None:
        import chardet

        content = stream.read(MAX_DETECTION_BYTES)
        encoding = chardet.detect(
            content, max_bytes=MAX_DETECTION_BYTES, include_encodings=_ENCODINGS
        )["encoding"]
        if encoding is None:
            reason = "it is not UTF-8, UTF-16 or Windows-1252; set input.encoding"
            raise UnreadableError("unreadable", reason)
        stream.seek(0)
    text = io.TextIOWrapper(stream, encoding, newline="")
    if text.read(1) != "\ufeff":  # an explicit `encoding` such as utf-8 keeps the byte-order mark
        text.seek(0)
    return text
