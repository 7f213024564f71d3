"""The interface to file systems, and its implementations that need no JVM."""

import glob
import os
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Protocol
from urllib.parse import unquote, urlencode, urlparse

from pyarrow import NativeFile, fs

from cbtext_spark.errors import UserError


class FileInfo(NamedTuple):
    uri: str
    size: int
    modified: int


class FileSystem(Protocol):
    def qualify_uri(self, uri: str) -> str:
        """Return `uri` as listings spell it: `hdfs:///x` gets the default host."""

    def exists(self, uri: str) -> bool: ...

    def read_bytes(self, uri: str) -> bytes: ...

    def write_bytes(self, uri: str, content: bytes) -> None:
        """Create or replace `uri` atomically."""

    def delete(self, uri: str) -> None:
        """Delete the file or directory `uri`, if it exists."""

    def list_directory(self, uri: str) -> list[str]:
        """Return the names in the directory `uri`, or an empty list if it does not exist."""

    def glob(self, pattern: str) -> list[str]: ...

    def walk(self, uri: str) -> Iterator[FileInfo]:
        """Yield the file `uri`, or every file below the directory `uri`."""

    def download(self, uri: str, directory: Path) -> Path:
        """Return a local path with the content of `uri`, copied to `directory` if it is remote."""

    def upload(self, path: Path, uri: str) -> None: ...


def is_remote(uri: str) -> bool:
    return bool(re.match(r"[a-z][a-z0-9+]+:/", uri)) and not uri.startswith("file:")


def to_absolute_uri(location: str | Path) -> str:
    """Return a normalized remote URI, or an absolute local path without a scheme."""
    uri = str(location)
    if is_remote(uri):
        if urlparse(uri).password:
            raise UserError(
                "A URI contains a password, which would be stored in the tables. "
                "Pass credentials through the environment."
            )
        return re.sub("^s3://", "s3a://", uri).rstrip("/")
    path = unquote(urlparse(uri).path) if uri.startswith("file:") else uri
    return str(Path(path).expanduser().resolve())


def to_spark_uri(uri: str) -> str:
    """Return `uri` with a scheme, since a cluster's default file system need not be local."""
    return uri if is_remote(uri) else f"file://{uri}"


def escape_glob(uri: str) -> str:
    """Return the Hadoop pattern that matches only `uri`."""
    return re.sub(r"[*?[\]{}\\]", r"\\\g<0>", uri)


class LocalFileSystem:
    def qualify_uri(self, uri: str) -> str:
        return uri

    def exists(self, uri: str) -> bool:
        return Path(uri).exists()

    def read_bytes(self, uri: str) -> bytes:
        return Path(uri).read_bytes()

    def write_bytes(self, uri: str, content: bytes) -> None:
        temporary_path = Path(f"{uri}.tmp")
        temporary_path.parent.mkdir(parents=True, exist_ok=True)
        with temporary_path.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file)
        temporary_path.replace(uri)

    def delete(self, uri: str) -> None:
        if Path(uri).is_dir():
            shutil.rmtree(uri)
        Path(uri).unlink(missing_ok=True)

    def list_directory(self, uri: str) -> list[str]:
        return [path.name for path in Path(uri).iterdir()] if Path(uri).is_dir() else []

    def glob(self, pattern: str) -> list[str]:
        return [pattern] if self.exists(pattern) else glob.glob(pattern, recursive=True)  # noqa: PTH207

    def walk(self, uri: str) -> Iterator[FileInfo]:
        """Follow symbolic links, and skip hidden directories. Raise if listing one fails."""
        pending = [Path(uri)]
        visited = set()
        try:
            while pending:
                path = pending.pop()
                status = path.stat() if path.exists() else path.lstat()
                if not path.is_dir():
                    yield FileInfo(str(path), status.st_size, status.st_mtime_ns)
                elif (inode := (status.st_dev, status.st_ino)) not in visited:
                    visited.add(inode)
                    children = sorted(path.iterdir(), reverse=True)
                    pending += [c for c in children if not re.match(r"\.|lost\+found$", c.name)]
        except OSError as error:
            raise UserError(f"Cannot list {error.filename}: {error.strerror}.") from None

    def download(self, uri: str, directory: Path) -> Path:
        return Path(uri)

    def upload(self, path: Path, uri: str) -> None:
        Path(uri).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(path, uri)


class S3FileSystem:
    """Access to S3 through Arrow, which needs no JVM, and takes its settings from the AWS environment."""

    def __init__(self, uri: str) -> None:
        self.system, _ = fs.FileSystem.from_uri(f"s3://{urlparse(uri).netloc}{_format_s3_query()}")

    @staticmethod
    def to_path(uri: str) -> str:
        return uri.partition("://")[2]

    def exists(self, uri: str) -> bool:
        return bool(self.system.get_file_info(self.to_path(uri)).type != fs.FileType.NotFound)

    def open_file(self, uri: str) -> NativeFile:
        return self.system.open_input_file(self.to_path(uri))

    def read_bytes(self, uri: str) -> bytes:
        with self.open_file(uri) as file:
            return bytes(file.read())

    def write_bytes(self, uri: str, content: bytes) -> None:
        with self.system.open_output_stream(self.to_path(uri), compression=None) as file:
            file.write(content)

    def list_directory(self, uri: str) -> list[str]:
        selector = fs.FileSelector(self.to_path(uri), allow_not_found=True)
        return [info.base_name for info in self.system.get_file_info(selector)]

    def download(self, uri: str, directory: Path) -> Path:
        target = directory / uri.rpartition("/")[2]
        fs.copy_files(self.to_path(uri), str(target), source_filesystem=self.system)
        return target


def _format_s3_query() -> str:
    """Return the options for Arrow; without a region, it would ask AWS for the bucket's."""
    endpoint = os.environ.get("AWS_ENDPOINT_URL")
    region = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION")
    options = {"endpoint_override": endpoint, "region": region or endpoint and "us-east-1"}
    return "?" + urlencode({name: value for name, value in options.items() if value})
