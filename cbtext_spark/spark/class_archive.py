"""An optional class-data-sharing archive, with which the local JVM starts in about half the time."""

import os
import subprocess
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from cbtext_spark.hashing import compute_digest
from cbtext_spark.spark import jars
from cbtext_spark.spark.java import find_java_home

# "off" disables the archive; a path makes the JVM write one there on exit.
VARIABLE = "CBTEXT_CLASS_ARCHIVE"


def is_being_written() -> bool:
    return os.environ.get(VARIABLE, "").endswith(".jsa")


def list_java_options(java_home: Path, jar_paths: Sequence[Path]) -> list[str]:
    if is_being_written():
        return [f'"-XX:ArchiveClassesAtExit={os.environ[VARIABLE]}"']
    path = _get_archive_path(java_home, jar_paths)
    is_usable = os.environ.get(VARIABLE) != "off" and path.exists()
    return [f'"-XX:SharedArchiveFile={path}"'] if is_usable else []


def build_archive() -> Path | None:
    """Return the archive for this installation, which one run of the demo writes if it is missing."""
    path = _get_archive_path(find_java_home(), jars.resolve_jars(jars.list_coordinates()))
    if os.environ.get(VARIABLE) == "off":
        return None
    if not path.exists() and os.access(path.parent.parent, os.W_OK):
        path.parent.mkdir(exist_ok=True)
        with TemporaryDirectory(dir=path.parent) as directory:
            temporary_path = Path(directory, path.name)
            command = [sys.executable, "-m", "cbtext_spark", "demo", "--warehouse", "warehouse"]
            environment = os.environ | {VARIABLE: str(temporary_path)}
            process = subprocess.run(command, cwd=directory, env=environment, capture_output=True)
            if process.returncode == 0 and temporary_path.exists():
                for outdated in path.parent.glob(f"{path.name.partition('-')[0]}-*.jsa"):
                    outdated.unlink()
                temporary_path.replace(path)
    return path if path.exists() else None


def _get_archive_path(java_home: Path, jar_paths: Sequence[Path]) -> Path:
    """Return a path named by the installation's location, and then by its versions."""
    spark_jars = jars.get_spark_home() / "jars"
    files = [java_home / "lib/modules", *sorted(spark_jars.iterdir()), *jar_paths]
    # Whole seconds, as the JVM compares them and as an image's layers store them.
    times = [(str(file), int(file.stat().st_mtime)) for file in files]
    name = f"{compute_digest(str(spark_jars))}-{compute_digest(times, version('cbtext-spark'))}.jsa"
    return jars.get_cache_directory() / "classes" / name
