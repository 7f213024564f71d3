import json
import random
import textwrap
from datetime import timedelta

import pandas as pd
import pytest

from cbtext_spark import Project, UserError, demo
from tests.support import assert_frames_equal, get_data_path, read_table, write_rows


def test_mixed_inputs_give_the_same_corpus_and_nothing_reruns(
    spark, warehouse, demo_warehouse, tmp_path, cli
):
    """Other forms, another order, and day-first dates; with copies and a broken file."""
    rows = pd.DataFrame(demo.generate_speeches()).sample(frac=1, random_state=0)
    (directory := tmp_path / "in put").mkdir()
    rows[:100].to_parquet(directory / "a+b.parquet")
    rows[100:200].to_parquet(directory / "by_bank", partition_cols=["bank"])
    spark.createDataFrame(rows[200:300]).write.format("delta").save(str(directory / "delta"))
    last = rows[290:].assign(date=pd.to_datetime(rows["date"]).dt.strftime("%d/%m/%Y"))
    last.to_csv(directory / "c.csv", sep=";", index=False)
    (directory / "broken.xlsx").write_text("not a workbook")
    result = json.loads(cli("run", directory, "-w", warehouse, "--json"))
    assert result["ran"] == ["ingest"]
    assert result["ingest"]["rejected"] == {
        "duplicate": 10,
        "unreadable": 1,
    }
    documents = read_table(warehouse, "documents")
    assert_frames_equal(
        read_table(demo_warehouse, "documents"), documents, ignore=("source", "row", "made_by")
    )
    assert str(directory / "a+b.parquet") in set(documents["source"])
    assert set(read_table(warehouse, "rejections")["kept_doc_id"].dropna()) <= set(
        documents["doc_id"]
    )


def test_dry_run_selects_warns_and_writes_nothing(speeches_csv, tmp_path, cli):
    options = ["-w", tmp_path / "new", "--dry-run", "--json"]
    actual = json.loads(
        cli("ingest", speeches_csv, *options, "--bank", "bank of arcadia", "--since", "2021-01-01")
    )["ingest"]
    assert (actual["documents"], actual["rejected"], "warning" in actual) == (
        36,
        {"not_selected": 396},
        False,
    )
    rows = demo.generate_speeches()[:3]
    bad = write_rows(
        tmp_path / "bad.csv", [rows[0], rows[1] | {"bank": ""}, rows[2] | {"bank": ""}]
    )
    assert "input.bank" in json.loads(cli("ingest", bad, *options))["ingest"]["warning"]
    assert not (tmp_path / "new").exists()


def test_undecided_dates_stop_the_run(spark, tmp_path):
    path = write_rows(tmp_path / "a.csv", [demo.generate_speeches()[0] | {"date": "01/02/2020"}])
    with pytest.raises(UserError, match="input.date_order"):
        Project(tmp_path / "wh").ingest(path)


def test_inserted_duplicates_are_found_and_repeated_decisions_are_kept(spark, tmp_path):
    corpus = pd.concat(
        [
            pd.read_parquet(get_data_path("corpus/ecb.parquet")),
            pd.read_parquet(get_data_path("corpus/fed_board.parquet"))[::6],
        ]
    )
    rng = random.Random(0)
    changes = [
        lambda text: f"BIS Review 12/2010\nSpeech by the Governor, at a conference\n{text}",
        lambda text: textwrap.fill(text, 70),
        lambda text: text[: int(len(text) * rng.uniform(0.6, 0.95))],
    ]
    copies = corpus.sample(400, random_state=0)
    copies = copies.assign(
        id="copy " + copies["id"],
        text=[rng.choice(changes)(text) for text in copies["text"]],
        date=[day + timedelta(rng.randint(0, 2)) for day in copies["date"]],
        bank=copies["bank"].map(lambda bank: "ECB" if bank.startswith("Euro") else "FRB"),
    )
    pd.concat([corpus, copies]).to_parquet(tmp_path / "all.parquet")
    Project(tmp_path / "wh").ingest(tmp_path / "all.parquet")
    kept = read_table(tmp_path / "wh", "documents")["source_id"].str.removeprefix("copy ")
    assert set(kept) == set(corpus["id"])
    assert kept.duplicated().sum() <= 0.01 * len(copies)
