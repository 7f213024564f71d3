import os

from cbtext_spark.spark import class_archive, jars
from cbtext_spark.spark.java import find_java_home


def test_an_archive_serves_only_the_jars_that_it_was_built_with(tmp_path, monkeypatch):
    monkeypatch.delenv(class_archive.VARIABLE, raising=False)
    monkeypatch.setenv("CBTEXT_CACHE", str(tmp_path))
    (jar := jars.get_cache_directory() / "a.jar").touch()
    arguments = find_java_home(), [jar]
    assert class_archive.list_java_options(*arguments) == []
    (path := class_archive._get_archive_path(*arguments)).parent.mkdir()
    path.touch()
    assert str(path) in class_archive.list_java_options(*arguments)[0]
    assert class_archive.list_java_options(find_java_home(), [jar.rename(tmp_path / "b.jar")]) == []
    (tmp_path / "b.jar").rename(jar)
    monkeypatch.setenv(class_archive.VARIABLE, "off")
    assert class_archive.list_java_options(*arguments) == []


def test_an_archive_survives_a_copy_that_keeps_whole_seconds(tmp_path):
    (jar := tmp_path / "a.jar").touch()
    paths = set()
    for nanoseconds in (5_123_456_789, 5_000_000_000):
        os.utime(jar, ns=(nanoseconds, nanoseconds))
        paths.add(class_archive._get_archive_path(find_java_home(), [jar]))
    assert len(paths) == 1
