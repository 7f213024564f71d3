import shutil

import numpy as np
import pandas as pd
import pytest

from tests.support import get_data_path, open_project, read_table, write_rows


def test_real_statements_against_a_plain_aggregation(spark, tmp_path):
    rows = pd.read_parquet(get_data_path("corpus/fed_board.parquet"))
    is_selected = (rows["kind"] == "statement") & (rows["date"].astype(str) >= "2020")
    project = open_project(tmp_path)
    project.ingest(rows[is_selected & (rows["date"].astype(str) < "2023")])
    project.sentiment(), project.sentences()
    sentences = read_table(tmp_path, "sentences")
    themes = read_table(tmp_path, "document_themes")
    documents = read_table(tmp_path, "documents").set_index("doc_id")

    for doc_id, part in sentences.groupby("doc_id"):
        text = documents["clean_text"][doc_id]
        pieces = [text[start:end] for start, end in zip(part["start"], part["end"], strict=True)]
        assert " ".join(pieces).split() == text.split()
        has_theme = part["themes"].map(lambda names: "inflation" in names)
        assert all(has_theme[["inflation" in piece.lower() for piece in pieces]])
        stored = themes[themes["doc_id"] == doc_id].set_index("theme")
        assert stored["attention"]["inflation"] == pytest.approx(has_theme.mean())
        assert stored["stance"]["all"] == pytest.approx(part["stance"].mean())
        assert stored["uncertainty"]["all"] == pytest.approx(part["uncertain"].mean())
    assert sentences["stance_confidence"].between(1 / 3, 1).all()
    np.testing.assert_allclose(
        themes.query("theme == 'all'")["tone"],
        read_table(tmp_path, "document_sentiment")["net_score"],
    )
    changes = project.diff("Fed", "2022-06-15")
    assert str(changes["previous_date"][0]) == "2022-05-04"
    assert changes["stance"][0] > 0
    assert changes["decision"][0] == 1
    assert project.series("decision", since="2022-03-01", frequency="year")["value"][0] == 1
    assert project.diff("Fed", "2020-03-15")["stance"][0] < 0


def test_a_new_theme_reruns_only_this_stage(warehouse, tmp_path, cli):
    (path := tmp_path / "themes.toml").write_text('wallets = "wallet*"\nghosts = "ghost"')
    before = len(read_table(warehouse, "runs"))
    output = cli("index", "-w", warehouse, "--set", f"sentences.themes_file={path}")
    assert "ghosts" in output
    assert "wallets" not in output
    assert len(read_table(warehouse, "runs")) == before + 1
    series = open_project(warehouse).series(
        "attention", theme="wallets", by="label", frequency="all"
    )
    assert series["label"][0] == "PAYSECS"
    assert series["value"][0] > 0.1


def test_a_classifier_takes_the_place_of_the_rules(meetings_warehouse, tmp_path):
    warehouse = shutil.copytree(meetings_warehouse, tmp_path / "warehouse")
    texts = {"up": "Climate change matters to lender {}.", "down": "Demand is robust in town {}."}
    rows = [{"text": t.format(n), "label": k} for k, t in texts.items() for n in range(40)]
    project = open_project(warehouse)
    project.classify(train=write_rows(tmp_path / "own.csv", rows), positive="up", negative="down")
    open_project(warehouse, {"sentences.stance_model": "own"}).sentences()
    by_stance, by_name = (
        project.series(m, theme="climate", frequency="all") for m in ("stance", "own")
    )
    assert by_stance["value"][0] == by_name["value"][0] == 1
    assert by_stance["lexicon"][0] == "own"
    assert project.score(pd.DataFrame({"text": ["Demand is robust."]}))["stance"][0] == -1
