import json

import pandas as pd
import pytest

from cbtext_spark import UserError, score_text
from tests.support import hash_files, open_project, read_table, run_cbtext, write_rows


def test_every_record_is_scored_in_order_without_a_warehouse(tmp_path):
    texts = ["Inflation rose.", "", "Inflation rose.", "Inflation.", "Wages fell."]
    table = write_rows(
        tmp_path / "z.csv", [{"id": n, "text": text} for n, text in enumerate(texts)]
    )
    (page := tmp_path / "a.md").write_text("Unemployment is *rising*.")
    scores = open_project(tmp_path / "none").score([table, page])
    assert scores["stance"].fillna(0).tolist() == [1, 0, 1, 0, -1, -1]
    assert not (tmp_path / "none").exists()
    with pytest.raises(UserError, match="no text column"):
        open_project(tmp_path / "none").score(write_rows(table, [{"id": 1, "date": "2020-01-01"}]))


@pytest.mark.parametrize("suffix", ["csv", "txt.csv", "parquet", "xlsx", "jsonl", "frame"])
def test_a_missing_text_in_the_only_column_keeps_its_row(tmp_path, suffix):
    source = rows = pd.DataFrame({"text": ["Inflation rose.", None, "Wages fell."]})
    writers = {
        "csv": lambda path: rows.to_csv(path, index=False),
        "txt.csv": lambda path: path.write_text("text\nInflation rose.\n\nWages fell.\n\n\n"),
        "parquet": rows.to_parquet,
        "xlsx": lambda path: rows.to_excel(path, index=False),
        "jsonl": lambda path: rows.to_json(path, orient="records", lines=True),
    }
    if suffix in writers:
        source = tmp_path / f"a.{suffix}"
        writers[suffix](source)
    scores = open_project(tmp_path / "none").score(source)
    assert scores["row"].tolist() == [1, 2, 3]
    assert scores["stance"].fillna(0).tolist() == [1, 0, -1]
    assert scores["reason"].fillna("").tolist() == ["", "its text is empty", ""]


@pytest.mark.parametrize("by_sentence", [False, True])
def test_a_text_in_another_language_has_no_measures(tmp_path, by_sentence):
    spanish = "La inflación ha subido mucho este año, y el consejo decidió mantener los tipos."
    rows = pd.DataFrame({"text": [spanish, "Inflation rose."]})
    scores = open_project(tmp_path / "none").score(rows, by_sentence=by_sentence)
    assert scores.drop(columns=["source", "row", "reason"]).iloc[0].isna().all()
    assert "not in English" in scores["reason"][0]
    assert scores["stance"][1] == 1
    result = score_text(spanish)
    assert (result["stance"], result["label"], result["reason"]) == (
        None,
        None,
        scores["reason"][0],
    )


def test_standard_input(tmp_path):
    result = run_cbtext(
        "score", "--sentences", "--json", input="Inflation has surged.", cwd=tmp_path
    )
    assert "surged (+)" in json.loads(result.stdout)["rows"][0]["stance_words"]


def test_stored_documents_get_their_stored_values(demo_warehouse):
    before = hash_files(demo_warehouse)
    documents = read_table(demo_warehouse, "documents")[:30]
    rows = pd.concat([documents[["text"]], pd.DataFrame({"text": ["Zzz."]})])
    scores = open_project(demo_warehouse).score(rows)
    indexed = read_table(demo_warehouse, "index_documents")[:30]
    assert scores["label"].tolist() == [*indexed["label"], "NO_TOPIC"]
    assert scores["tone"][:30].tolist() == pytest.approx(indexed["net_score"].tolist())
    shares = read_table(demo_warehouse, "document_topics").groupby("doc_id")["share"].max()[:30]
    assert scores["topic_share"][:30].tolist() == pytest.approx(shares.tolist(), abs=1e-3)
    assert hash_files(demo_warehouse) == before
