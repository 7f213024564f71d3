"""Broadcast arrays of which the Python workers of one executor share one memory-mapped copy."""

import fcntl
import shutil
import uuid
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pyspark import SparkContext, SparkFiles

from cbtext_spark.spark.jvm import release_broadcast_value


class SharedArrays:
    def __init__(self, context: SparkContext, arrays: Sequence[NDArray]) -> None:
        self._name = f"cbtext-{uuid.uuid4().hex}"
        self._count = len(arrays)
        self._broadcast = context.broadcast(list(arrays))

    def load_arrays(self) -> list[NDArray]:
        """Return the arrays, in a task. The executor's first caller writes their files."""
        directory = self._get_directory()
        directory.mkdir(exist_ok=True)
        paths = [directory / f"{index}.npy" for index in range(self._count)]
        with (directory / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (marker := directory / "complete").exists():
                for path, array in zip(paths, self._broadcast.value, strict=True):
                    np.save(path, array)
                release_broadcast_value(self._broadcast)
                marker.touch()
        # Copy-on-write, since numba would compile again for read-only arrays.
        return [np.asarray(np.load(path, mmap_mode="c")) for path in paths]

    def release_memory(self) -> None:
        """Free the broadcast, and the files in local mode; Spark deletes an executor's on exit."""
        self._broadcast.destroy()
        shutil.rmtree(self._get_directory(), ignore_errors=True)

    def _get_directory(self) -> Path:
        return Path(SparkFiles.getRootDirectory(), self._name)
