"""The jars that Spark lacks: fetched once, verified, cached, and then used offline."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from collections.abc import Collection, Sequence
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

from platformdirs import user_cache_path

from cbtext_spark.errors import UserError
from cbtext_spark.spark.java import find_java_home
from cbtext_spark.spark.versions import find_release

JDBC_DRIVERS = {
    "postgresql": "org.postgresql:postgresql:42.7.15",
    "mariadb": "org.mariadb.jdbc:mariadb-java-client:4.0.0",
}


def list_coordinates(
    *, s3: bool = False, databases: Collection[str | None] = (), spark_version: str | None = None
) -> list[str]:
    """Return the jars for `spark_version`, by default pyspark's, with drivers for `databases`."""
    release = find_release(spark_version)
    coordinates = [*release.core_jars, *(release.s3_jars if s3 else ())]
    return coordinates + [jar for name, jar in JDBC_DRIVERS.items() if name in databases]


def read_checksums() -> dict[str, str]:
    """Return the SHA-256 of each jar, by file name."""
    lines = (files(__package__) / "jars.sha256").read_text().splitlines()
    return {name: checksum for checksum, name in map(str.split, lines)}


def get_cache_directory() -> Path:
    return Path(os.environ.get("CBTEXT_CACHE") or user_cache_path("cbtext-spark"))


def get_jar_path(coordinate: str) -> Path:
    _, artifact, version = coordinate.split(":")
    return get_cache_directory() / "jars" / f"{artifact}-{version}.jar"


def get_spark_home() -> Path:
    spec = find_spec("pyspark")
    assert spec
    assert spec.origin
    return Path(spec.origin).parent


def resolve_jars(coordinates: Sequence[str]) -> list[Path]:
    for coordinate in coordinates:
        if not get_jar_path(coordinate).exists():
            _fetch_jar(coordinate)
    return [get_jar_path(coordinate) for coordinate in coordinates]


def _fetch_jar(coordinate: str) -> None:
    target = get_jar_path(coordinate)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent) as directory:
        command = _build_ivy_command(coordinate, Path(directory))
        process = subprocess.run(command, cwd=directory, capture_output=True, check=False)
        path = Path(directory, target.name)
        if process.returncode or not path.exists():
            raise UserError(
                f"Could not fetch the jar {coordinate}. Check the network and the mirror in "
                f"~/.m2/settings.xml, or put {target.name} in {target.parent}."
            )
        with path.open("rb") as file:
            checksum = hashlib.file_digest(file, "sha256").hexdigest()
        if checksum != read_checksums()[target.name]:
            raise UserError(
                f"The jar {coordinate} has the unexpected SHA-256 {checksum}, and was discarded. "
                "Check the mirror in ~/.m2/settings.xml."
            )
        path.replace(target)


def _build_ivy_command(coordinate: str, directory: Path) -> list[str]:
    """Return a command that fetches with Spark's Ivy, through the user's Maven mirror if any."""
    settings = ElementTree.Element("ivysettings")
    ElementTree.SubElement(settings, "settings", defaultResolver="maven")
    resolver = {"name": "maven", "m2compatible": "true", "usepoms": "false"}
    maven_settings = Path.home() / ".m2" / "settings.xml"
    mirrors = (
        ElementTree.parse(maven_settings).findall(".//{*}mirror") if maven_settings.exists() else []
    )
    for mirror in reversed(mirrors):
        if {"*", "central", "external:*"} & set(mirror.findtext("{*}mirrorOf", "").split(",")):
            resolver["root"] = mirror.findtext("{*}url", "").strip()
    ElementTree.SubElement(ElementTree.SubElement(settings, "resolvers"), "ibiblio", resolver)
    ElementTree.ElementTree(settings).write(directory / "ivysettings.xml")
    ivy = next((get_spark_home() / "jars").glob("ivy-*.jar"))
    java = shutil.which("java") or str(find_java_home() / "bin/java")
    return [
        *(java, "-jar", str(ivy), "-settings", "ivysettings.xml", "-cache", "cache"),
        *("-dependency", *coordinate.split(":"), "-retrieve", "[artifact]-[revision].[ext]"),
    ]
