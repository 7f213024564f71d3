import pytest

from cbtext_spark import Project, UserError
from cbtext_spark.spark import jars
from cbtext_spark.spark.versions import RELEASES, find_release


@pytest.mark.parametrize(
    ("version", "expected"),
    [("3.5.3", "3.5"), ("3.5.5-amzn-1", "3.5"), ("4.0", "4.0"), ("4.1.0.dev1", "4.1")],
)
def test_a_supported_version_is_found(version, expected):
    assert find_release(version).name == expected


@pytest.mark.parametrize("version", ["3.4.4", "3.5.2", "3.5.1-amzn-0", "4.0.0", "5.0.0", "4", "x"])
def test_an_unsupported_version_is_refused_before_any_work(version, tmp_path):
    with pytest.raises(UserError, match=f"Spark {version} is not supported. Use 3.5.3, 4.0.1"):
        Project.bundle(tmp_path / "bundle", spark_version=version)
    assert not (tmp_path / "bundle").exists()


def test_a_callers_session_is_checked(spark, speeches_csv, tmp_path, monkeypatch):
    monkeypatch.setattr(type(spark), "version", "3.5.2")
    with pytest.raises(UserError, match="Spark 3.5.2 is not supported"):
        Project(tmp_path, spark=spark).ingest(speeches_csv)


def test_databricks_has_its_own_delta(monkeypatch):
    monkeypatch.setenv("DATABRICKS_RUNTIME_VERSION", "17.3")
    assert find_release("4.0.0").name == "4.0"


def test_every_jar_has_a_checksum():
    names = {
        jars.get_jar_path(coordinate).name
        for release in RELEASES
        for s3 in (False, True)
        for coordinate in jars.list_coordinates(
            s3=s3, databases=jars.JDBC_DRIVERS, spark_version=release.name
        )
    }
    assert names == set(jars.read_checksums())
