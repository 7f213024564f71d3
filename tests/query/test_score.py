import json

import pandas as pd
import pytest

from cbtext_spark import UserError
from tests.support import hash_files, open_project, read_table, run_cbtext, write_rows


def test_every_record_is_scored_in_order_without_a_warehouse(tmp_path):
    texts = ["Inflation rose.", "", "Inflation rose.", "Inflación.", "Wages fell."]
    table = write_rows(
        tmp_path / "z.csv", [{"id": n, "text": text} for n, text in enumerate(texts)]
    )
    (page := tmp_path / "a.md").write_text("Unemployment is *rising*.")
    scores = open_project(tmp_path / "none").score([table, page])
    assert scores["stance"].fillna(0).tolist() == [1, 0, 1, 0, -1, -1]
    assert not (tmp_path / "none").exists()
    with pytest.raises(UserError, match="no text column"):
        open_project(tmp_path / "none").score(write_rows(table, [{"id": 1, "date": "2020-01-01"}]))


def test_standard_input(tmp_path):
    result = run_cbtext("score", "--sentences", "--json", input="Prices soared.", cwd=tmp_path)
    assert json.loads(result.stdout)[0]["stance_words"] == "prices: soared (+)"


def test_stored_documents_get_their_stored_values(demo_warehouse):
    before, documents = hash_files(demo_warehouse), read_table(demo_warehouse, "documents")[:30]
    rows = pd.concat([documents[["text"]], pd.DataFrame({"text": ["Zzz."]})])
    scores = open_project(demo_warehouse).score(rows)
    indexed = read_table(demo_warehouse, "index_documents")[:30]
    assert scores["label"].tolist() == [*indexed["label"], "NO_TOPIC"]
    assert scores["tone"][:30].tolist() == pytest.approx(indexed["net_score"].tolist())
    shares = read_table(demo_warehouse, "document_topics").groupby("doc_id")["share"].max()[:30]
    assert scores["topic_share"][:30].tolist() == pytest.approx(shares.tolist(), abs=1e-3)
    assert hash_files(demo_warehouse) == before
