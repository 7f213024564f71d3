"""Commands beside other Delta tools, other storage and other commands."""

import errno
import os
import shutil

import pytest
from deltalake import DeltaTable

from cbtext_spark import UserError
from cbtext_spark.commands import Request
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.warehouse.local_writer import LocalWriter
from tests.commands.corpus import BASE, JULY
from tests.crashes import inject_crash, is_publication_of
from tests.support import assert_tables_match_documents, open_project, read_table, write_rows


@pytest.fixture
def july(tmp_path):
    return write_rows(tmp_path / "july.csv", JULY)


def test_a_row_deleted_with_deltalake_is_followed_by_an_update(indexed, july):
    doc_id = read_table(indexed, "documents")["doc_id"][0]
    project = open_project(indexed)
    DeltaTable(indexed / "documents").delete(f"doc_id = '{doc_id}'")
    assert set(project.status()["stages"].values()) == {"stale"}
    assert "grid" not in project.update(july)["ran"]
    assert_tables_match_documents(indexed, len(BASE + JULY) - 1)
    revisions = read_table(indexed, "index_revisions")
    assert revisions[["doc_id", "change"]].to_numpy().tolist() == [[doc_id, "removed"]]
    assert len(project.search("the", since="2018-06-01")) > 0


def test_recovery_notices_a_deletion_made_after_the_crash(spark, indexed, july):
    doc_id = read_table(indexed, "documents")["doc_id"][0]
    with inject_crash(is_publication_of("tokens")):
        open_project(indexed).update(july)
    spark.sql(f"DELETE FROM delta.`{indexed}/documents` WHERE doc_id = '{doc_id}'")
    open_project(indexed).index()
    assert_tables_match_documents(indexed, len(BASE + JULY) - 1)


@pytest.mark.slow
def test_tables_with_writer_features_are_published_through_spark(spark, indexed, july):
    for name, change in {
        "documents": "SET TBLPROPERTIES ('delta.enableRowTracking' = 'true')",
        "sentiment_index": "CLUSTER BY (bank)",
        "index_vintages": "SET TBLPROPERTIES ('delta.appendOnly' = 'true')",
    }.items():
        spark.sql(f"ALTER TABLE delta.`{indexed}/{name}` {change}")
    project = open_project(indexed)
    assert "grid" not in project.update(july)["ran"]
    assert set(project.status()["stages"].values()) == {"fresh"}
    assert project.show("index_vintages", where="vintage = 2", limit=1)
    assert len(project.show("documents", columns="doc_id", limit=1000)) == len(BASE + JULY)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("SET TBLPROPERTIES ('delta.appendOnly' = 'true')", "append-only"),
        ("ADD CONSTRAINT early CHECK (month < '2018-07-01')", "fail its constraint"),
    ],
)
def test_a_table_that_would_refuse_its_rows_stops_the_command_before_its_commit(
    spark, indexed, july, change, message
):
    spark.sql(f"ALTER TABLE delta.`{indexed}/sentiment_index` {change}")
    with pytest.raises(UserError, match=message):
        open_project(indexed).update(july)
    assert set(open_project(indexed).status()["stages"].values()) == {"fresh"}
    assert len(read_table(indexed, "documents")) == len(BASE)


def test_a_mount_without_hard_links_is_written_through_spark(spark, tmp_path, july, monkeypatch):
    def refuse_link(*_, **__):
        raise OSError(errno.EOPNOTSUPP, "Operation not supported")

    monkeypatch.setattr(os, "link", refuse_link)
    open_project(tmp_path / "warehouse").ingest(july)
    [commit] = DeltaTable(tmp_path / "warehouse/documents").history()
    assert "Apache-Spark" in commit["engineInfo"]
    assert len(read_table(tmp_path / "warehouse", "documents")) == len(JULY)


def test_a_warehouse_opens_after_a_crash_between_deleting_and_renaming_its_manifest(indexed):
    manifest = indexed / "_cbtext.json"
    older = shutil.copy(manifest, indexed / "_cbtext.json.0a.tmp")
    older.write_text('{"format_version": 3}')
    os.utime(older, (0, 0))
    manifest.rename(indexed / "_cbtext.json.1b.tmp")
    (indexed / "_cbtext.json.2c.tmp").write_text('{"format_ver')
    assert set(open_project(indexed).status()["stages"].values()) == {"fresh"}
    assert open_project(indexed).index()["ran"] == []
    assert list(indexed.glob("_cbtext.json*")) == [manifest]


def test_a_reader_answers_from_one_commit_while_a_writer_publishes(indexed, july, monkeypatch):
    publish_write = LocalWriter.publish_write
    counts = []

    def publish_and_read(*arguments):
        publish_write(*arguments)
        counts.append(open_project(indexed).series(frequency="all")["documents"].sum())

    monkeypatch.setattr(LocalWriter, "publish_write", publish_and_read)
    with Request(indexed).open_reader() as earlier_reader:
        open_project(indexed).update(july)
        assert not earlier_reader.warehouse.is_modified(DOCUMENTS)
        assert len(earlier_reader.warehouse.read_pandas(DOCUMENTS, ["doc_id"])) == len(BASE)
    assert len(counts) > 10
    assert set(counts) == {len(BASE)}
    assert open_project(indexed).series(frequency="all")["documents"].sum() == len(BASE + JULY)
