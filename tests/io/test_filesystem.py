import errno
from pathlib import Path

import pytest

from cbtext_spark import UserError
from cbtext_spark.ingest.read.listing import list_inputs
from cbtext_spark.io.filesystem import LocalFileSystem
from cbtext_spark.spark.hadoop import HadoopFileSystem
from cbtext_spark.spark.session import apply_temporary_conf
from cbtext_spark.warehouse.opening import open_warehouse


def test_walk_follows_links_once(tmp_path):
    for name in ("inbox", "archive"):
        (tmp_path / name).mkdir()
    (tmp_path / "archive/a.txt").touch()
    (tmp_path / "inbox/linked").symlink_to(tmp_path / "archive")
    (tmp_path / "archive/cycle").symlink_to(tmp_path / "inbox")
    files = LocalFileSystem().walk(str(tmp_path / "inbox"))
    assert [file.uri for file in files] == [str(tmp_path / "inbox/linked/a.txt")]


def test_a_directory_that_cannot_be_listed_is_an_error(tmp_path, monkeypatch):
    (private := tmp_path / "private").mkdir()
    iterdir = Path.iterdir

    def deny_private(path):  # file modes do not restrict root, as which CI runs
        if path == private:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return iterdir(path)

    monkeypatch.setattr(Path, "iterdir", deny_private)
    with pytest.raises(UserError, match="Cannot list .*private: Permission denied"):
        list(LocalFileSystem().walk(str(tmp_path)))


def test_hadoop_replaces_a_file_by_rename_and_not_by_truncation(spark, tmp_path):
    uri = f"file://{tmp_path}/manifest.json"
    filesystem = HadoopFileSystem(spark, uri)
    filesystem.write_bytes(uri, b"old")
    with (tmp_path / "manifest.json").open("rb") as reader:
        filesystem.write_bytes(uri, b"newer")
        assert reader.read() == b"old"
    assert filesystem.read_bytes(uri) == b"newer"
    assert filesystem.list_directory(f"file://{tmp_path}") == ["manifest.json"]


@pytest.mark.parametrize("uri", ["gs://bucket/warehouse", "abfss://a@127.0.0.1/warehouse"])
def test_a_missing_connector_is_named(spark, uri):
    with pytest.raises(UserError, match=f"no Hadoop connector for {uri.partition(':')[0]}://"):
        HadoopFileSystem(spark, uri)


def test_a_uri_without_the_default_host_names_the_same_location(spark, tmp_path):
    (tmp_path / "warehouse").mkdir()
    for name in ("a.txt", "warehouse/b.txt"):
        (tmp_path / name).touch()
    conf = {
        "fs.defaultFS": "viewfs://cluster",
        "fs.viewfs.mounttable.cluster.link./data": tmp_path.as_uri(),
    }
    with (
        apply_temporary_conf(spark, conf),
        open_warehouse("viewfs:///data/warehouse", []) as warehouse,
    ):
        inputs = ["viewfs:///data", "viewfs://cluster/data"]
        listing = list_inputs(inputs, warehouse.root, lambda: spark)
    assert listing.uris == ["viewfs://cluster/data"]
    assert [file.uri for file in listing.files] == ["viewfs://cluster/data/a.txt"]
