"""The writer lock: a file lock on a local warehouse, and a lease on a remote one."""

import fcntl
import os
import socket
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

import psutil
from pydantic import BaseModel

from cbtext_spark.errors import BusyError, UserError, describe_access_error
from cbtext_spark.io.filesystem import FileSystem, is_remote

LEASE_SECONDS = 120
_CONTENTION_SECONDS = 1.0

VerifyLock = Callable[[], None]  # raises LostLockError unless the lock is still held


class LostLockError(Exception):
    """Another writer holds the lease. It is not a `UserError`, which would start a rollback."""


class _LeaseHolder(BaseModel):
    host: str
    pid: int
    token: str
    renewed: float = 0
    started: float = 0
    pid_namespace: str | None = None


def acquire_writer_lock(filesystem: FileSystem, root: str) -> AbstractContextManager[VerifyLock]:
    """Return a context manager that holds the lock, or raises `BusyError` if it is taken."""
    return hold_lease(filesystem, root) if is_remote(root) else _hold_file_lock(Path(root))


def _build_busy_error(root: object, detail: str = "") -> BusyError:
    return BusyError(f"Another cbtext command is writing to {root}{detail}. Wait for it to end.")


@contextmanager
def _hold_file_lock(directory: Path) -> Iterator[VerifyLock]:
    """Lock a regular file, which NFS honours. The kernel releases it if the process dies."""
    new_directories = [path for path in (directory, *directory.parents) if not path.exists()]
    lock_path = directory / "_cbtext.lock"
    try:
        directory.mkdir(parents=True, exist_ok=True)
        file = lock_path.open("ab")
    except OSError as error:
        raise UserError(
            f"{directory} cannot be a warehouse. {describe_access_error(error)}"
        ) from None
    with file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # The previous holder may have deleted the file after it was opened here.
            is_locked = os.path.samestat(os.fstat(file.fileno()), lock_path.stat())
        except BlockingIOError, FileNotFoundError:
            is_locked = False
        if not is_locked:
            raise _build_busy_error(directory)
        try:
            yield lambda: None
        finally:
            lock_path.unlink(missing_ok=True)
            for path in new_directories:
                with suppress(OSError):
                    path.rmdir()  # succeeds only if nothing was written


@contextmanager
def hold_lease(filesystem: FileSystem, root: str) -> Iterator[VerifyLock]:
    """Hold a lease: a file that names the writer, renewed by a background thread."""
    uri = f"{root}/_cbtext.lease"
    writer = _LeaseHolder(
        host=socket.gethostname(),
        pid=os.getpid(),
        token=uuid.uuid4().hex,
        started=psutil.Process().create_time(),
        pid_namespace=identify_pid_namespace(),
    )
    renewal_lock = threading.Lock()
    finished = threading.Event()

    def read_holder() -> _LeaseHolder | None:
        content = filesystem.read_bytes(uri) if filesystem.exists(uri) else None
        return _LeaseHolder.model_validate_json(content) if content else None

    def is_held() -> bool:
        holder = read_holder()
        return holder is not None and holder.token == writer.token

    def renew_lease() -> None:
        writer.renewed = time.time()
        filesystem.write_bytes(uri, writer.model_dump_json().encode())

    def refuse_other_holder() -> None:
        if (holder := read_holder()) and holder.token != writer.token and _is_alive(holder):
            raise _build_busy_error(root, f" (process {holder.pid} on {holder.host})")

    def verify_lease() -> None:
        with renewal_lock:
            if not is_held():
                raise LostLockError(f"The lease on {root} expired, and another command took it.")
            renew_lease()

    def renew_periodically() -> None:
        while not finished.wait(LEASE_SECONDS / 6):
            with suppress(Exception):  # the next write reports an outage or a lost lease
                verify_lease()

    refuse_other_holder()
    renew_lease()
    time.sleep(_CONTENTION_SECONDS)  # of two writers that start together, the later write wins
    refuse_other_holder()
    renewer = threading.Thread(target=renew_periodically, daemon=True)
    renewer.start()
    try:
        yield verify_lease
    finally:
        finished.set()
        renewer.join(timeout=5)
        with suppress(Exception):
            if is_held():
                filesystem.delete(uri)


def identify_pid_namespace() -> str | None:
    """Return an id of this process table, or None if unknown. Containers can share a hostname."""
    with suppress(OSError):
        boot_id = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        return f"{boot_id} {Path('/proc/self/ns/pid').readlink()}"
    return None


def _is_alive(holder: _LeaseHolder) -> bool:
    if holder.pid_namespace is None or holder.pid_namespace != identify_pid_namespace():
        return time.time() - holder.renewed < LEASE_SECONDS
    try:
        process = psutil.Process(holder.pid)
        is_same_process = abs(process.create_time() - holder.started) < 1
        return is_same_process and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
