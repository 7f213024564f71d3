"""Limits on input size, and the exception for an unreadable input."""

import errno
from zipfile import ZipFile

from cbtext_spark.errors import UserError

MB = 1 << 20
MAX_TEXT_CHARACTERS = 5_000_000
MAX_DOCUMENT_BYTES = 100 * MB
MAX_PAGES = 2_000
MAX_AUDIO_HOURS = 4
MAX_JSON_BYTES = 500 * MB
MAX_DETECTION_BYTES = 100 * MB  # of a text file, from which its encoding is detected
MAX_NESTING = 3
MAX_MEMBERS = 500_000
MAX_EXPANSION = 100  # times the packed size; text packs about 4 to 1
EXPANSION_ALWAYS_ALLOWED = 100 * MB
_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class UnreadableError(UserError):
    """An input that cannot be read. `cause` is its category in the `rejections` table."""

    def __init__(self, cause: str, reason: str) -> None:
        super().__init__(reason)
        self.cause = cause


def compute_expansion_limit(compressed_bytes: int) -> int:
    return max(MAX_EXPANSION * compressed_bytes, EXPANSION_ALWAYS_ALLOWED)


def build_size_error(description: str) -> UnreadableError:
    return UnreadableError("too_large", f"{description}, which is past the limit")


def build_expansion_error() -> UnreadableError:
    return build_size_error(f"it expands to over {MAX_EXPANSION} times its size")


def check_zip(archive: ZipFile, allowed_bytes: int) -> None:
    """Raise if the declared sizes exceed `allowed_bytes`; zipfile reads no more than those."""
    if len(archive.infolist()) > MAX_MEMBERS:
        raise build_size_error(f"it holds over {MAX_MEMBERS:,} files")
    if sum(member.file_size for member in archive.infolist()) > allowed_bytes:
        raise build_expansion_error()


def to_unreadable_error(error: Exception) -> UnreadableError:
    """Convert a parser's exception of any type to `UnreadableError`; re-raise resource errors."""
    if isinstance(error, MemoryError) or getattr(error, "errno", None) in _DISK_FULL_ERRNOS:
        raise error  # the file is valid: rejecting it would drop it from the index
    if isinstance(error, UnreadableError):
        return error
    if isinstance(error, UnicodeError):
        return UnreadableError("unreadable", f"it is not valid text ({error}); set input.encoding")
    return UnreadableError(
        "unreadable", f"it cannot be read ({type(error).__name__}: {error})"[:300]
    )
