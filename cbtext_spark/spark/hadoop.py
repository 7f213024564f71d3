"""Files on any storage for which the Spark session has a Hadoop connector."""

import re
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import urlparse

from pyspark.sql import SparkSession

from cbtext_spark.errors import UserError
from cbtext_spark.io.filesystem import (
    FileInfo,
    FileSystem,
    LocalFileSystem,
    S3FileSystem,
    is_remote,
    to_absolute_uri,
    to_spark_uri,
)
from cbtext_spark.spark import jars, session
from cbtext_spark.spark.jvm import HadoopClient

# These truncate a file that is overwritten; an object store replaces it atomically.
_SCHEMES_WITH_ATOMIC_RENAME = ("hdfs", "viewfs", "webhdfs", "swebhdfs", "abfs", "abfss", "file")


class HadoopFileSystem:
    def __init__(self, spark: SparkSession, uri: str) -> None:
        try:
            self._client = HadoopClient(spark, uri)
        except Exception as error:
            if not re.search("UnsupportedFileSystemException|ClassNotFoundException", str(error)):
                raise
            raise UserError(
                f"This Spark session has no Hadoop connector for {urlparse(uri).scheme}:// URIs. Run "
                "on a cluster that has one, or pass its jar to spark-submit with --jars."
            ) from None
        self._system = self._client.system
        self._path = self._client.create_path

    def qualify_uri(self, uri: str) -> str:
        return str(self._system.makeQualified(self._path(uri)).toString())

    def exists(self, uri: str) -> bool:
        return bool(self._system.exists(self._path(uri)))

    def read_bytes(self, uri: str) -> bytes:
        stream = self._system.open(self._path(uri))
        try:
            return self._client.read_stream(stream)
        finally:
            stream.close()

    def write_bytes(self, uri: str, content: bytes) -> None:
        needs_rename = urlparse(uri).scheme in _SCHEMES_WITH_ATOMIC_RENAME
        path = self._path(f"{uri}.{uuid.uuid4().hex}.tmp" if needs_rename else uri)
        stream = self._system.create(path, True)
        stream.write(content)
        stream.close()
        if needs_rename:
            self._client.replace_file(path, self._path(uri))

    def delete(self, uri: str) -> None:
        self._system.delete(self._path(uri), True)

    def list_directory(self, uri: str) -> list[str]:
        if not self.exists(uri):
            return []
        return [status.getPath().getName() for status in self._system.listStatus(self._path(uri))]

    def glob(self, pattern: str) -> list[str]:
        statuses = self._system.globStatus(self._path(pattern)) or []
        return [status.getPath().toString() for status in statuses]

    def walk(self, uri: str) -> Iterator[FileInfo]:
        listing = self._system.listFiles(self._path(uri), True)
        while listing.hasNext():
            file = listing.next()
            yield FileInfo(file.getPath().toString(), file.getLen(), file.getModificationTime())

    def download(self, uri: str, directory: Path) -> Path:
        target = directory / uri.rpartition("/")[2]
        local_path = self._path(to_spark_uri(str(target)))
        self._system.copyToLocalFile(False, self._path(uri), local_path, True)
        return target

    def upload(self, path: Path, uri: str) -> None:
        local_path = self._path(to_spark_uri(str(path)))
        self._system.copyFromLocalFile(False, True, local_path, self._path(uri))


def open_filesystem(uri: str, get_session: Callable[[], SparkSession]) -> FileSystem:
    """Return the file system of `uri`; `get_session` is called only if it is remote."""
    return HadoopFileSystem(get_session(), uri) if is_remote(uri) else LocalFileSystem()


def write_file(location: str, content: bytes) -> None:
    """Create or replace the file at `location`, outside any warehouse."""
    uri = to_absolute_uri(location)
    if uri.startswith("s3a:") and not session.is_submitted():  # a local session may lack S3's jars
        S3FileSystem(uri).write_bytes(uri, content)
    else:
        filesystem = open_filesystem(uri, lambda: session.get_session(jars.list_coordinates()))
        filesystem.write_bytes(filesystem.qualify_uri(uri), content)
