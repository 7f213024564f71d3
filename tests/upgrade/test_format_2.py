"""A warehouse that release 0.2.0 wrote: a run on the demo's corpus with one speech a month, the own
columns `votes` and `code`, a themes file, edited labels, an update with November 2021, a removal
and a classifier. Its themes file is no longer at the stored path."""

import datetime as dt

import pytest

from cbtext_spark import UserError, demo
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


def test_readers_open_it_unchanged(tmp_path):
    warehouse = extract_warehouse(tmp_path, format_version=2)
    file_hashes = hash_files(warehouse)
    project = open_project(warehouse)
    status = project.status()
    assert status["format_version"] == 2
    assert set(status["stages"].values()) == {"fresh"}
    for log in warehouse.glob("*/_delta_log"):
        name = log.parent.name
        assert project.export(name, tmp_path / f"{name}.parquet") == len(
            read_table(warehouse, name)
        )
    assert project.series("attention", theme="cards", frequency="all")["documents"].sum() == 141
    assert sorted(project.series("mood", by="code", frequency="all")["code"]) == ["1.1", "1.10"]
    assert project.show("documents", where="votes > 141", columns="votes") == [{"votes": 142}]
    assert project.report(tmp_path / "report.html").exists()
    assert hash_files(warehouse) == file_hashes


def test_an_update_migrates_it_and_keeps_its_history(spark, tmp_path):
    original = extract_warehouse(tmp_path / "original", format_version=2)
    warehouse = extract_warehouse(tmp_path, format_version=2)
    project = open_project(warehouse)
    speeches = write_rows(tmp_path / "all.csv", SPEECHES)
    with pytest.raises(UserError, match="themes.toml, which is not a file"):
        project.update(speeches)
    open_project(warehouse, {"sentences.themes_file": tmp_path / "themes.toml"}).index()
    (tmp_path / "themes.toml").unlink()

    summary = project.update(speeches)["update"]
    assert (summary["documents"], summary["rejected"]["removed"]) == (2, 1)
    assert project.status()["format_version"] == 3
    assert_tables_match_documents(warehouse, len(SPEECHES) - 1)
    for name in ("topic_terms", "vocabulary", "grid", "classifier_scores", "removed_documents"):
        assert_frames_equal(
            read_table(original, name), read_table(warehouse, name), check_exact=True
        )
    assert "Green" in set(read_table(warehouse, "topic_labels")["label"])
    assert "cards" in set(read_table(warehouse, "document_themes")["theme"])
    expected = read_table(original, "index_vintages")
    vintages = read_table(warehouse, "index_vintages")
    assert_frames_equal(expected, vintages[: len(expected)], check_exact=True)
    assert set(vintages["reason"][len(expected) :]) == {"update"}
    index = read_table(warehouse, "sentiment_index")
    expected = read_table(original, "sentiment_index")
    assert_frames_equal(expected, index[index["month"] < DECEMBER], ["made_by"], check_exact=True)
    assert project.classify(model="mood")["documents"] == 2


@pytest.mark.parametrize(("preset", "revision_count"), [("default", 1), ("paper", 0)])
def test_a_stored_transcript_loses_its_questions_in_one_vintage(
    spark, tmp_path, preset, revision_count
):
    """These warehouses have the demo's first two years, and one press conference in March 2017."""
    original = extract_warehouse(tmp_path / "original", f"2-transcript-{preset}")
    warehouse = extract_warehouse(tmp_path, f"2-transcript-{preset}")
    project = open_project(warehouse)
    assert project.search("gloomy")["section"].tolist() == ["prepared"]
    project.index()
    assert project.search("gloomy")["section"].tolist() == [
        ["prepared", "question"][revision_count]
    ]
    for name in ("vocabulary", "grid"):
        assert_frames_equal(read_table(original, name), read_table(warehouse, name))
    vintages = read_table(warehouse, "index_vintages").query("vintage > 1")
    assert set(vintages["reason"]) == ({"upgrade"} if revision_count else set())
    assert vintages["vintage"].nunique() == revision_count
    before, after = (
        read_table(path, "sentiment_index").query("series == 'CBSIw'").set_index("month")["value"]
        for path in (original, warehouse)
    )
    assert list(map(str, after.index[after > before])) == ["2017-03-01"] * revision_count
    assert len(read_table(warehouse, "index_revisions")) == revision_count
