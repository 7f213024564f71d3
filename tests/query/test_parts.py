"""Questions by speaker and section, on a press conference whose reporter is gloomy."""

import shutil

import pandas as pd
import pytest

from cbtext_spark import UserError
from tests.support import TRANSCRIPT, open_project, read_table

SPEECH = "Trade is strong. Exports are good, and the tariff has done no harm. Orders are weak."
ROWS = [
    {"date": "2020-01-09", "kind": "press_conference", "speaker": "Ida Okoro", "text": TRANSCRIPT},
    {"date": "2020-01-20", "kind": "speech", "speaker": "Omar Varga", "text": SPEECH},
    {"date": "2020-02-20", "kind": "speech", "speaker": "Unknown", "text": SPEECH + " It is so."},
]


@pytest.fixture(scope="module")
def directory(spark, tmp_path_factory):
    settings = {"input.bank": "BoE", "sentiment.lexicons": ["uncertainty"]}
    project = open_project(directory := tmp_path_factory.mktemp("transcript"), settings)
    project.ingest(pd.DataFrame(ROWS))
    project.sentences()
    project.sentiment()
    project.tokenize()
    return directory


def compute_tones(directory, by, measure="tone", **options):
    rows = open_project(directory).series(measure, by=by, until="2020-01-31", **options)
    return dict(zip(rows[by], rows["value"], strict=True))


def test_questions_are_stored_and_count_in_no_score_or_term(directory):
    sentences = read_table(directory, "sentences")
    questions = sentences[sentences["section"] == "question"]
    assert questions[["speaker", "negative"]].to_numpy().tolist() == [
        ["Sam Penn", 4],
        ["Ada Quill", 3],
    ]
    scores = read_table(directory, "document_sentiment").query("lexicon == 'loughran_mcdonald'")
    score = scores.set_index("doc_id").loc[questions["doc_id"].iloc[0]]
    assert (score["positive"], score["negative"]) == (6, 4)
    assert compute_tones(directory, "kind")["press_conference"] == pytest.approx(0.2)
    terms = set(read_table(directory, "tokens")["tokens"].explode())
    assert "tariff" in terms
    assert not terms & {"failure", "recession", "daily"}


@pytest.mark.parametrize("measure", ["tone", "loughran_mcdonald"])
def test_each_turn_is_credited_to_its_speaker(directory, measure):
    # Varga has -1 in the press conference and 0.5 in his speech.
    expected = {"Ida Okoro": 5 / 7, "Omar Varga": -0.25}
    assert compute_tones(directory, "speaker", measure) == pytest.approx(expected)
    assert list(compute_tones(directory, "bank", measure, speakers="Varga").values()) == [-0.25]


def test_series_by_section(directory):
    expected = {"prepared": 0.75, "answer": -1 / 3}
    assert compute_tones(directory, "section") == pytest.approx(expected)
    assert compute_tones(directory, "kind", section="Questions") == {"press_conference": -1}
    with pytest.raises(UserError, match="no section 'anser'.*answer"):
        compute_tones(directory, "kind", section="anser")


def test_search_names_who_said_each_sentence(directory):
    project = open_project(directory)
    rows = project.search("tariff")
    assert rows[["speaker", "section"]].fillna("").to_numpy().tolist() == [
        ["Sam Penn", "question"],
        ["Ida Okoro", "answer"],
        ["Omar Varga", "prepared"],
        ["", "prepared"],
    ]
    stored = rows.merge(read_table(directory, "sentences"), on=["doc_id", "sentence_index"])
    assert stored["section_x"].tolist() == stored["section_y"].tolist()
    assert project.search("tariff", speakers="Okoro")["section"].tolist() == ["answer"]
    assert project.search("tariff", section="question")["speaker"].tolist() == ["Sam Penn"]


def test_explain_sums_a_section_s_words(directory):
    result = open_project(directory).explain("BoE", "2020-01", section="answer")
    assert result["value"] == pytest.approx(-1 / 3)
    assert sum(row["contribution"] for row in result["words"]) == pytest.approx(-1 / 3)
    assert len(result["words"]) == 6


def test_score_leaves_out_the_questions(directory):
    rows = open_project(directory).score(pd.DataFrame(ROWS[:1]))
    assert rows["tone"].tolist() == pytest.approx([0.2])


def test_the_setting_applies_to_stored_documents(directory, tmp_path):
    copy = shutil.copytree(directory, tmp_path / "copy")
    open_project(copy, {"transcripts.split_turns": False}).sentences()
    assert compute_tones(copy, "kind")["press_conference"] == pytest.approx(-5 / 17)
    open_project(copy, {"transcripts.split_turns": True}).sentences()
    assert compute_tones(copy, "kind")["press_conference"] == pytest.approx(0.2)
