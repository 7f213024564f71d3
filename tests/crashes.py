"""Simulation of a process that dies before or after one of its writes."""

from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from unittest.mock import patch

from cbtext_spark.io.filesystem import LocalFileSystem
from cbtext_spark.warehouse import local_writer

LOCAL_WRITES = [
    (LocalFileSystem, "write_bytes"),
    (LocalFileSystem, "delete"),
    (local_writer.LocalWriter, "stage_rows"),
    (local_writer.LocalWriter, "publish_write"),
    (local_writer, "_move_file"),
]


class SimulatedCrash(BaseException):
    """Like SIGKILL, it bypasses the handlers for `Exception`."""


@contextmanager
def inject_crash(should_crash, writes=LOCAL_WRITES):
    """Crash when `should_crash(event_index, method_name, arguments)` is true, and yield a list
    that is then non-empty. Each of `writes` has one event before it and one after it."""
    event_indices = count()
    crashes = []

    def wrap_write(original, name):
        def check_event(arguments):
            if crashes or should_crash(next(event_indices), name, arguments):
                crashes.append(name)
                raise SimulatedCrash

        def write(*arguments):
            check_event(arguments)
            result = original(*arguments)
            check_event(arguments)
            return result

        return write

    with ExitStack() as patches, suppress(SimulatedCrash):
        for owner, name in writes:
            patches.enter_context(patch.object(owner, name, wrap_write(getattr(owner, name), name)))
        yield crashes


def is_publication_of(table_name):
    return lambda _, name, arguments: name == "publish_write" and arguments[1].name == table_name
