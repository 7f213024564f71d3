"""Extraction of zip and gzip archives, within the size and nesting limits."""

import gzip
import shutil
import uuid
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from zipfile import ZipFile

from cbtext_spark.io import limits

ARCHIVE_SUFFIXES = (".zip", ".gz")


class InputFile(NamedTuple):
    source: str  # the value of the `source` column
    path: Path
    suffix: str


def get_suffix(name: str) -> str:
    return PurePosixPath(name).suffix.lower()


def is_hidden(relative_path: str) -> bool:
    """Return whether `relative_path` is a system file, a lock file or a marker such as `_SUCCESS`."""
    *directories, name = PurePosixPath(relative_path).parts or [""]
    in_hidden = any(f.startswith(".") or f in ("__MACOSX", "_temporary") for f in directories)
    is_marker = (
        name.startswith("_") and not get_suffix(name) or name in ("Thumbs.db", "desktop.ini")
    )
    return in_hidden or is_marker or name.startswith((".", "~$"))


def extract_archive(archive: InputFile, temporary_directory: Path) -> list[InputFile]:
    """Extract every file of `archive` under a generated name; member paths are never trusted."""
    remaining_bytes = limits.compute_expansion_limit(archive.path.stat().st_size)
    extracted = []
    pending = [(archive, 1)]
    while pending:
        file, depth = pending.pop()
        if file.suffix not in ARCHIVE_SUFFIXES:
            extracted.append(file)
            continue
        if depth > limits.MAX_NESTING:
            raise limits.build_size_error(f"it nests archives over {limits.MAX_NESTING} deep")
        members = (_extract_zip if file.suffix == ".zip" else _extract_gzip)(
            file, temporary_directory, remaining_bytes
        )
        remaining_bytes -= sum(member.path.stat().st_size for member in members)
        pending += [(member, depth + 1) for member in members]
    return sorted(extracted)


def _extract_zip(
    file: InputFile, temporary_directory: Path, remaining_bytes: int
) -> list[InputFile]:
    members = []
    with ZipFile(file.path) as archive:
        limits.check_zip(archive, remaining_bytes)
        for info in archive.infolist():
            if not info.is_dir() and not is_hidden(info.filename.replace("../", "")):
                path = temporary_directory / uuid.uuid4().hex
                with archive.open(info) as compressed, path.open("wb") as target:
                    shutil.copyfileobj(compressed, target)
                members.append(
                    InputFile(f"{file.source}!{info.filename}", path, get_suffix(info.filename))
                )
    return members


def _extract_gzip(
    file: InputFile, temporary_directory: Path, remaining_bytes: int
) -> list[InputFile]:
    path = temporary_directory / uuid.uuid4().hex
    with gzip.open(file.path) as compressed, path.open("wb") as target:
        while block := compressed.read(limits.MB):
            target.write(block)
            if target.tell() > remaining_bytes:
                raise limits.build_expansion_error()
    return [InputFile(file.source, path, get_suffix(file.source[: -len(".gz")]))]
