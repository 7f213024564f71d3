import pandas as pd
import pytest

from cbtext_spark import Project, UserError
from cbtext_spark.query import sampling
from tests.support import read_table


@pytest.fixture
def sentences(meetings_warehouse):
    documents = read_table(meetings_warehouse, "documents").set_index("doc_id")
    rows = read_table(meetings_warehouse, "sentences")
    texts = [documents["clean_text"][row.doc_id][row.start : row.end] for row in rows.itertuples()]
    return rows.assign(text=texts).set_index(["doc_id", "sentence_index"])


def test_a_row_has_its_text_and_neighbours(meetings_warehouse, sentences, cli, tmp_path):
    cli(
        "sample",
        "-n",
        200,
        "--speaker",
        "Member B",
        "--out",
        tmp_path / "a.csv",
        "-w",
        meetings_warehouse,
    )
    rows = pd.read_csv(tmp_path / "a.csv", keep_default_na=False)
    assert len(rows.drop_duplicates(["doc_id", "sentence_index"])) == 200
    assert rows["probability"].tolist() == pytest.approx(
        [200 / (sentences["speaker"] == "Member B").sum()] * 200
    )
    for row in rows.itertuples():
        expected = [
            sentences["text"].get((row.doc_id, row.sentence_index + n), "") for n in (-1, 0, 1)
        ]
        assert [row.previous, row.text, row.next, row.speaker, row.label] == [
            *expected,
            "Member B",
            "",
        ]
    with pytest.raises(UserError, match="may hold labels"):
        Project(meetings_warehouse).sample(5, tmp_path / "a.csv")


@pytest.mark.parametrize(
    "options", [{"theme": "climate"}, {"query": "climate"}, {"doubtful": "stance"}]
)
def test_favoured_sentences_have_their_own_probability(
    meetings_warehouse, sentences, options, monkeypatch
):
    is_favoured = sentences["text"].str.contains("Climate")
    if "doubtful" in options:
        threshold = sentences["stance_confidence"].quantile(0.3)
        monkeypatch.setattr(sampling, "_DOUBTFUL_PROBABILITY", threshold)
        is_favoured = sentences["stance_confidence"] < threshold
    rows = (
        Project(meetings_warehouse).sample(40, seed=1, **options).set_index(sentences.index.names)
    )
    groups = rows["probability"].groupby(is_favoured[rows.index])
    assert groups.size().tolist() == [20, 20]
    assert groups.mean().to_dict() == pytest.approx((20 / is_favoured.value_counts()).to_dict())


def test_draws_are_independent_unless_seeded(meetings_warehouse):
    project = Project(meetings_warehouse)
    assert project.sample(20, seed=3).equals(project.sample(20, seed=3))
    assert project.sample(20)["draw"][0] != project.sample(20)["draw"][0]
    with pytest.raises(UserError, match="fewer than -n"):
        project.sample(50_000)
