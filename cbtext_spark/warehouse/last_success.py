"""The time at which a command that writes last succeeded, even if it had nothing to do."""

import datetime as dt
from collections.abc import Iterator
from contextlib import contextmanager

from cbtext_spark.warehouse.storage import Storage

FILE_NAME = "_last_success"


@contextmanager
def record_success(storage: Storage) -> Iterator[None]:
    """Write the time at the end of the block, unless it raises."""
    yield
    now = dt.datetime.now(dt.UTC).isoformat(timespec="seconds")
    storage.filesystem.write_bytes(f"{storage.root}/{FILE_NAME}", now.encode())


def read_last_success(storage: Storage) -> str | None:
    uri = f"{storage.root}/{FILE_NAME}"
    return storage.filesystem.read_bytes(uri).decode() if storage.filesystem.exists(uri) else None
