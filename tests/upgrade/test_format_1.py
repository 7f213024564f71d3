"""A warehouse that release 0.1.0 wrote: a run on the demo's corpus with one speech a month, edited
labels, an update with November 2021, a classifier and an LSA embedding."""

import datetime as dt
import json

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake

from cbtext_spark import UserError, demo
from tests.crashes import inject_crash, is_publication_of
from tests.support import (
    assert_frames_equal,
    assert_tables_match_documents,
    extract_warehouse,
    hash_files,
    open_project,
    read_table,
    write_rows,
)

SPEECHES = demo.generate_speeches(per_month=1)
DECEMBER = dt.date(2021, 12, 1)


@pytest.fixture
def old_warehouse(tmp_path):
    return extract_warehouse(tmp_path, format_version=1)


def test_status_reads_format_1_and_detects_its_stale_stages(old_warehouse):
    status = open_project(old_warehouse).status()
    assert (status["format_version"], status["updates_since_fit"]) == (1, 1)
    assert status["stages"].pop("sentences") == "missing"
    assert set(status["stages"].values()) == {"fresh"}
    assert "classify:tone" in status["stages"]
    manifest = json.loads((path := old_warehouse / "_cbtext.json").read_text())
    manifest["settings"]["topics"]["k"] = [5]
    path.write_text(json.dumps(manifest))
    states = open_project(old_warehouse).status()["stages"]
    assert [name for name in states if states[name] == "stale"] == [
        "grid",
        "topics",
        "labels",
        "index",
    ]


def test_commands_that_only_read_do_not_migrate(spark, old_warehouse, tmp_path):
    before = hash_files(old_warehouse)
    project = open_project(old_warehouse)
    assert project.export("documents", tmp_path / "documents.parquet") == 142
    assert project.explain("Bank of Arcadia", "2021-11")["value"] is not None
    assert len(project.similar(text="carbon and coal", by="lsa", limit=2)["rows"]) == 2
    assert hash_files(old_warehouse) == before


def test_the_monthly_update_migrates_everything_despite_two_crashes(spark, old_warehouse, tmp_path):
    original = extract_warehouse(tmp_path / "original", format_version=1)
    project = open_project(old_warehouse)
    december = write_rows(
        tmp_path / "december.csv", [r for r in SPEECHES if r["date"] >= str(DECEMBER)]
    )

    def is_staging_of_dtm(_, name, arguments):
        return name == "stage_rows" and arguments[1].name == "dtm" and arguments[3] is not None

    with inject_crash(is_staging_of_dtm) as crashes:
        project.update(december)
    assert crashes
    assert project.status()["format_version"] == 1
    with inject_crash(is_publication_of("index_vintages")) as crashes:
        project.update(december)
    assert crashes
    assert set(project.status()["stages"].values()) == {"unfinished"}
    assert project.export("documents", tmp_path / "documents.parquet") == 142
    project.update(december)

    status = project.status()
    assert (status["format_version"], status["updates_since_fit"]) == (3, 2)
    assert_tables_match_documents(old_warehouse, len(SPEECHES))
    for name in (
        "topics",
        "topic_terms",
        "vocabulary",
        "grid",
        "classifier_scores",
        "word_vectors",
        "document_classes",
    ):
        assert_frames_equal(
            read_table(original, name), read_table(old_warehouse, name), check_exact=True
        )
    assert "Green" in set(read_table(old_warehouse, "topic_labels")["label"])
    for name in ("documents", "tokens", "dtm", "document_topics", "index_documents"):
        expected = read_table(original, name)
        actual = read_table(old_warehouse, name)
        assert_frames_equal(
            expected, actual[actual["doc_id"].isin(expected["doc_id"])], ignore=["made_by"]
        )
    vintages = read_table(old_warehouse, "index_vintages")
    assert_frames_equal(
        read_table(original, "index_vintages"), vintages.query("vintage <= 3"), check_exact=True
    )
    assert set(vintages.query("vintage > 3")["reason"]) == {"update"}
    index = read_table(old_warehouse, "sentiment_index")
    expected = read_table(original, "sentiment_index")
    assert_frames_equal(
        expected, index[index["month"] < DECEMBER], ignore=["made_by"], check_exact=True
    )

    assert status["stages"]["classify:tone"] == "stale"
    assert project.classify(model="tone")["documents"] == 2
    settings = {
        "topics.pick.k": 4,
        "topics.keep_house_style": True,
    }  # as the stored cells were fitted
    assert open_project(old_warehouse, settings).grid()["grid"]["fitted"] == 0
    with pytest.raises(UserError, match="at most 168"):
        project.compact(keep_hours=1000)


def test_an_update_with_the_earlier_inputs_adds_nothing(spark, old_warehouse, tmp_path):
    (inputs := tmp_path / "inputs").mkdir()
    write_rows(inputs / "speeches.csv", [r for r in SPEECHES if r["date"] < str(DECEMBER)])
    (notes := inputs / "notes.xlsx").write_text("not a workbook")
    rejections = DeltaTable(old_warehouse / "rejections")  # as release 0.1.0 recorded that file
    row = {"source": str(notes), "row": 1, "cause": "unreadable", "reason": "it is damaged"}
    write_deltalake(
        rejections, pa.Table.from_pylist([row], pa.schema(rejections.schema())), mode="append"
    )
    assert open_project(old_warehouse).update(inputs)["update"]["documents"] == 0
    notes.write_text("still not a workbook")
    with pytest.raises(UserError, match="new input gives no document"):
        open_project(old_warehouse).update(inputs)
