"""Sequences of `ingest` and `update` that must not lose or misattribute a stored document."""

import signal

import pandas as pd
import polars as pl
import pytest

from cbtext_spark import UserError
from cbtext_spark.ingest import batch
from tests.commands.corpus import ARCADIA, AUGUST, BASE, BOREALIA, JULY
from tests.support import FED, hash_files, open_project, read_table, write_rows

ECB = "European Central Bank"


@pytest.fixture
def project(spark, tmp_path):
    return open_project(tmp_path / "warehouse")


def drop_bank(rows):
    return [{name: value for name, value in row.items() if name != "bank"} for row in rows]


def count_by_bank(result):
    return {bank: count for bank, (count, *_) in result["ingest"]["banks"].items()}


def test_dataframes_lose_no_documents_without_replace(spark, project):
    project.ingest(spark.createDataFrame(pd.DataFrame(JULY)))
    assert project.update(pl.DataFrame(AUGUST), banks=ARCADIA)["update"]["documents"] == 2
    with pytest.raises(UserError, match="drop 2 of the 6 stored documents.*--replace"):
        project.ingest(pd.DataFrame(JULY))
    assert project.ingest(pd.DataFrame(JULY), replace=True)["ingest"]["dropped"] == {
        "absent from the input": 2
    }


def test_a_truncated_file_is_refused_but_corrections_and_filters_apply(project, tmp_path):
    (inputs := tmp_path / "in").mkdir()
    project.ingest(write_rows(inputs / "main.csv", BASE).parent)
    write_rows(inputs / "main.csv", BASE[:11])
    with pytest.raises(UserError, match=f"drop {len(BASE) - 11} of the {len(BASE)}"):
        project.ingest(inputs)
    write_rows(inputs / "main.csv", BASE)
    for selection in ({"banks": ARCADIA}, {"since": "2017-01-01"}):
        with pytest.raises(UserError, match="--until excludes.*--replace"):
            project.ingest(inputs, **selection)
    corrections = [BASE[0] | {"text": JULY[0]["text"]}, BASE[1] | {"date": "2016-09-09"}]
    write_rows(inputs / "main.csv", [*corrections, *BASE[2:]])
    summary = project.ingest(inputs, replace=True, banks=ARCADIA)["ingest"]
    assert (summary["documents"], summary["dropped"]) == (60, {"not_selected": 8, "corrected": 2})


def test_each_source_keeps_its_settings(project, tmp_path):
    warehouse = tmp_path / "warehouse"
    base, ecb = (
        write_rows(tmp_path / name, drop_bank(rows))
        for name, rows in (("a.csv", JULY), ("b.csv", AUGUST))
    )
    open_project(warehouse, {"input.bank": "Fed"}).ingest(base)
    project.update(ecb, {"input.bank": "ECB"})
    write_rows(ecb, drop_bank([*AUGUST, BASE[0]]))
    assert count_by_bank(open_project(warehouse, {"input.bank": "Fed"}).ingest([base, ecb])) == {
        FED: 4,
        ECB: 5,
    }
    corrected = open_project(warehouse, {"input.bank": "BoE"}).ingest([base, ecb])
    assert count_by_bank(corrected) == {"Bank of England": 4, ECB: 5}


def test_an_update_whose_only_new_file_is_unreadable_fails(project, tmp_path):
    (inbox := tmp_path / "inbox").mkdir()
    project.ingest(write_rows(inbox / "july.csv", JULY).parent)
    (inbox / "august.xlsx").write_text("not a workbook")
    before = hash_files(tmp_path / "warehouse")
    with pytest.raises(UserError, match="gives no document.*august.xlsx"):
        project.update(inbox)
    assert hash_files(tmp_path / "warehouse") == before
    (tmp_path / "elsewhere").mkdir()
    (inbox / "linked").symlink_to(write_rows(tmp_path / "elsewhere/august.csv", AUGUST).parent)
    assert project.update(inbox)["update"]["documents"] == len(AUGUST)


def test_an_update_that_a_stored_filter_empties_names_the_filter(project, tmp_path):
    july = write_rows(tmp_path / "july.csv", JULY)
    august = write_rows(tmp_path / "august.csv", AUGUST)
    project.ingest(july, until="2018-07-31")
    with pytest.raises(UserError, match="input.until = 2018-07-31"):
        project.update(august)
    assert project.update(august, {"input.until": None})["update"]["documents"] == len(AUGUST)
    assert project.ingest([july, august])["ingest"]["documents"] == len(JULY + AUGUST)


def test_merging_two_banks_by_alias_keeps_one_copy_and_stable_ids(project, tmp_path):
    path = write_rows(tmp_path / "a.csv", [*JULY, JULY[0] | {"bank": BOREALIA}])
    project.ingest(path)
    doc_ids = set(read_table(tmp_path / "warehouse", "documents")["doc_id"])
    aliases = write_rows(tmp_path / "aliases.csv", [{"bank": ARCADIA, "alias": BOREALIA}])
    merged = open_project(tmp_path / "warehouse", {"input.bank_aliases": aliases})
    assert count_by_bank(merged.sentiment()) == count_by_bank(merged.ingest(path)) == {ARCADIA: 4}
    assert set(read_table(tmp_path / "warehouse", "documents")["doc_id"]) < doc_ids


@pytest.mark.parametrize("is_merged_first", [False, True])
def test_withdrawing_an_alias_restores_joint_releases(project, tmp_path, is_merged_first):
    warehouse = tmp_path / "warehouse"
    joint = [row | {"bank": BOREALIA} for row in BASE[:3]]
    path = write_rows(tmp_path / "a.csv", [*BASE[:12], *joint])
    aliases = write_rows(tmp_path / "aliases.csv", [{"bank": ARCADIA, "alias": BOREALIA}])
    merged = open_project(warehouse, {"input.bank_aliases": aliases})
    if not is_merged_first:
        project.ingest(path)
    assert count_by_bank(merged.ingest(path)) == {ARCADIA: 12}
    content = path.read_bytes()
    path.unlink()
    result = open_project(warehouse, {"input.bank_aliases": None}).sentiment()
    assert count_by_bank(result) == {ARCADIA: 12, BOREALIA: 3}
    assert result["ingest"]["rejected"] == {}
    assert len(read_table(warehouse, "document_sentiment")) == 15
    path.write_bytes(content)
    assert count_by_bank(project.ingest(path)) == {ARCADIA: 12, BOREALIA: 3}


@pytest.mark.parametrize("name", ["inbox", "inbox/a.csv", "a.parquet"])
def test_a_named_column_must_exist(spark, tmp_path, name):
    (tmp_path / "inbox").mkdir()
    write_rows(tmp_path / "inbox/a.csv", JULY)
    write_rows(tmp_path / "inbox/b.csv", [row | {"released": "2018-09-01"} for row in AUGUST])
    pd.DataFrame(JULY).to_parquet(tmp_path / "a.parquet")
    project = open_project(tmp_path / "warehouse", {"input.columns.date": "released"})
    with pytest.raises(UserError, match=r"input.columns.date names 'released'.*a\.(csv|parquet)"):
        project.ingest(tmp_path / name)


def test_an_interrupted_run_leaves_the_warehouse_unchanged(indexed, tmp_path, monkeypatch):
    before = hash_files(indexed)
    july = write_rows(tmp_path / "july.csv", JULY)
    monkeypatch.setattr(
        batch, "find_duplicate_pairs", lambda *_: signal.default_int_handler(0, None)
    )
    with pytest.raises(KeyboardInterrupt):
        open_project(indexed).run(july)
    assert hash_files(indexed) == before
    assert open_project(indexed).index()["ran"] == []


def test_a_dry_run_on_a_cluster_leaves_a_writers_staged_files(indexed, tmp_path, monkeypatch):
    monkeypatch.setattr("cbtext_spark.ingest.read.records.is_local", lambda _: False)
    (staged := indexed / "_pending/upload/part.parquet").parent.mkdir(parents=True)
    staged.write_text("in use")
    before = hash_files(indexed)
    assert (
        open_project(indexed).dry_run(write_rows(tmp_path / "july.csv", JULY))["ingest"][
            "documents"
        ]
        == 4
    )
    assert hash_files(indexed) == before
