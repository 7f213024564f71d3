"""Safeguards around the start of a local JVM."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Timer

import psutil


@contextmanager
def redirect_stdout_descriptor() -> Iterator[None]:
    """Give a JVM that starts in the block standard error as its output, where Log4j writes traces."""
    saved_descriptor = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        os.dup2(saved_descriptor, 1)
        os.close(saved_descriptor)


@contextmanager
def limit_start_time(timeout_seconds: float | None) -> Iterator[None]:
    """Kill a JVM that starts in the block, if the block lasts over `timeout_seconds`.

    On a full disk the JVM cannot write the file with its port, and pyspark would wait for ever.
    """
    earlier_children = psutil.Process().children()

    def kill_new_jvm() -> None:
        for child in psutil.Process().children():
            with suppress(psutil.NoSuchProcess):
                if child not in earlier_children and child.name() == "java":
                    child.kill()

    timer = Timer(timeout_seconds or 0, kill_new_jvm)
    if timeout_seconds:
        timer.start()
    try:
        yield
    finally:
        timer.cancel()
