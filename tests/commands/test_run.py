import json
import re

import numpy as np
import pandas as pd
import pytest
from deltalake import DeltaTable

from cbtext_spark import Project, UserError, demo
from cbtext_spark.pipeline import TABLES
from tests.support import assert_frames_equal, hash_files, read_table, run_cbtext, write_rows


def test_tables_are_plain_commented_and_keyed(demo_warehouse):
    written = {path.parent.name for path in demo_warehouse.glob("*/_delta_log")}
    assert {
        "documents",
        "rejections",
        "grid",
        "sentiment_index",
        "index_vintages",
        "runs",
    } <= written
    for name in written:
        table = DeltaTable(demo_warehouse / name)
        assert table.protocol().min_reader_version == 1
        assert all(field.metadata["comment"] for field in table.schema().fields)
        assert not read_table(demo_warehouse, name).duplicated(list(TABLES[name].key)).any()
    np.testing.assert_allclose(
        read_table(demo_warehouse, "topic_terms").groupby("topic")["weight"].sum(), 1
    )
    np.testing.assert_allclose(
        read_table(demo_warehouse, "document_topics").groupby("doc_id")["share"].sum(), 1
    )
    assert set(read_table(demo_warehouse, "sentiment_index")["made_by"]) == set(
        read_table(demo_warehouse, "runs").query("stage == 'index'")["made_by"]
    )


def test_a_second_run_does_no_work(warehouse, speeches_csv):
    before = hash_files(warehouse)
    process = run_cbtext("run", speeches_csv, "--warehouse", warehouse, "--json")
    assert (process.returncode, json.loads(process.stdout)["ran"]) == (0, [])
    assert hash_files(warehouse) == before


def test_only_stale_stages_run_and_stale_tables_are_refused(warehouse, cli):
    result = json.loads(
        cli("sentiment", "-w", warehouse, "--set", "sentiment.extra_negative=['stable']", "--json")
    )
    assert result["ran"] == ["sentiment"]
    states = json.loads(cli("status", "-w", warehouse, "--json"))["stages"]
    assert {stage for stage, state in states.items() if state != "fresh"} == {"index", "sentences"}
    with pytest.raises(UserError, match="stale"):
        cli("show", "sentiment_index", "-w", warehouse)
    assert "2016-01-01" in cli("show", "sentiment_index", "-w", warehouse, "--stale")
    assert json.loads(cli("index", "-w", warehouse, "--json"))["ran"] == ["sentences", "index"]
    assert set(read_table(warehouse, "index_revisions")["change"]) == {"rescored"}
    shown = cli("show", "sentiment_index", "-w", warehouse, "--where", "series = 'CBSIw'", "-n", 2)
    assert re.search(r"Bank of Arcadia +2016-02-01 +CBSIw", shown)


def test_a_late_user_error_leaves_the_warehouse_unchanged(warehouse, tmp_path):
    few = write_rows(tmp_path / "few.csv", demo.generate_speeches(seed=1)[:5])
    before = read_table(warehouse, "documents"), Project(warehouse).status()
    with pytest.raises(UserError, match="cbtext update.*--replace"):
        Project(warehouse).run(few)
    for directory in (warehouse, tmp_path / "new"):
        with pytest.raises(UserError, match="no vocabulary"):
            Project(directory, settings={"dtm.min_df": 99}).run(few, replace=True)
    assert not (tmp_path / "new").exists()
    assert_frames_equal(before[0], read_table(warehouse, "documents"))
    assert before[1] == Project(warehouse).status()


def test_a_newer_format_and_a_foreign_directory_are_refused(warehouse, speeches_csv, tmp_path):
    manifest = warehouse / "_cbtext.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | {"format_version": 99}))
    before = hash_files(warehouse)
    with pytest.raises(UserError, match="format version 99"):
        Project(warehouse).run(speeches_csv)
    assert hash_files(warehouse) == before
    (tmp_path / "mine" / "documents").mkdir(parents=True)
    with pytest.raises(UserError, match="not a warehouse"):
        Project(tmp_path / "mine").run(speeches_csv)


def test_paper_preset_from_a_dataframe_with_a_small_bank(spark, tmp_path):
    rows = demo.generate_speeches(per_month=1)
    small_bank_rows = [row | {"bank": "Thin Bank"} for row in (rows[0], rows[3])]
    invalid_rows = [
        rows[0] | {"text": " "},
        rows[1] | {"date": None},
        rows[2] | {"text": "It is what it is."},
    ]
    settings = {"topics.k": [4], "topics.alpha": [0.11], "topics.beta": [0.11]}
    project = Project(tmp_path, "paper", settings, spark)
    index = project.run(
        spark.createDataFrame(pd.DataFrame(rows + small_bank_rows + invalid_rows))
    ).toPandas()
    assert read_table(tmp_path, "rejections")["cause"].tolist() == ["empty", "no_date"]
    assert set(read_table(tmp_path, "grid").query("selected")["scope"]) == set(demo.BANKS)
    assert project.summary()["dtm"]["unmodelled"] == {"Thin Bank": "2 documents"}
    small_bank_index = index[index["bank"] == "Thin Bank"].sort_values("month")
    assert set(small_bank_index["series"]) == {"CBSIw"}
    assert small_bank_index["value"].notna().tolist() == [
        True,
        False,
        False,
        True,
    ]
    assert read_table(tmp_path, "document_topics")["doc_id"].nunique() == len(rows)
    assert spark.conf.get("spark.sql.execution.arrow.maxRecordsPerBatch", None) is None
