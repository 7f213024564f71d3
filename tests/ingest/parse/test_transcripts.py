import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cbtext_spark.ingest.parse.cleaning import clean_text
from cbtext_spark.ingest.parse.transcripts import add_turns, split_turns
from cbtext_spark.text.sentences import split_sentences
from cbtext_spark.text.turns import SECTIONS, attribute_sentences, parse_turns, select_sections
from tests.support import get_data_path

OPENING = "Good afternoon. " + "We have kept our rate, since prices rose as we had expected. " * 8
QUESTIONS = [
    "My question is on wages. Could you say whether they worry you?",
    "Do you expect a recession next year?",
    "I have two questions on housing. Are you watching rents, and do you fear a crash?",
]
ANSWERS = [
    f"We looked at {subject} with care, and our staff found little that is new. " * 3
    + "That is all."
    for subject in ("wages", "output", "rents")
]


def build_transcript(question_labels, answer_labels, opening=OPENING):
    turns = zip(question_labels, QUESTIONS, answer_labels, ANSWERS, strict=True)
    return "\n".join([opening, *(f"{a}{b}\n{c}{d}" for a, b, c, d in turns)])


def list_turns(text, *metadata):
    text = clean_text(text)
    turns = split_turns(text, *metadata)
    return [(turn.speaker, turn.section, text[turn.start : turn.end]) for turn in turns]


REPORTERS = ["Sam Penn", "Ada Quill", "Tom Orme"]
INVITATION = f"{OPENING}\nWe are now ready to take your questions.\n* * *"
LAYOUTS = {
    "capitals": ([f"{name.upper()}. " for name in REPORTERS], ["CHAIR OKORO. "] * 3),
    "generic": (["Question:"] * 3, ["Okoro:"] * 3),
    "outlets": ([f"{name}, Daily Post: " for name in REPORTERS], ["Ida Okoro: "] * 3),
    "own lines": ([f"{name}, Daily Post\n" for name in REPORTERS], ["Ida Marie Okoro\n"] * 3),
    "initials": (["Q: "] * 3, ["IO: "] * 3),
    "answers only": ([""] * 3, ["President Okoro: "] * 3, INVITATION),
    "no labels": ([""] * 3, [""] * 3, INVITATION),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_gives_the_same_questions_and_answers(layout):
    turns = list_turns(build_transcript(*LAYOUTS[layout]), "press_conference", "Ida Okoro")
    assert [text for _, section, text in turns if section == "question"] == QUESTIONS
    assert [turn for turn in turns if turn[1] == "answer"] == [
        ("Ida Okoro", "answer", text) for text in ANSWERS
    ]
    assert turns[0][:2] == ("Ida Okoro", "prepared")


def test_a_colleague_is_credited_with_an_answer():
    text = build_transcript(LAYOUTS["outlets"][0], ["Ida Okoro: ", "Omar Varga: ", "Ida Okoro: "])
    turns = list_turns(text, "press_conference", "Ida Okoro")
    assert [speaker for speaker, _, _ in turns[1:]] == [
        *("Sam Penn", "Ida Okoro", "Ada Quill", "Omar Varga", "Tom Orme", "Ida Okoro")
    ]
    assert turns[4][1] == "answer"


def test_labels_are_found_without_line_breaks():
    text = build_transcript(*LAYOUTS["capitals"], OPENING * 8).replace("\n", " ")
    turns = list_turns(text, "press_conference", "Ida Okoro")
    assert [text for _, section, text in turns if section == "question"] == QUESTIONS


@pytest.mark.parametrize(
    ("labels", "kind"),
    [
        ((["Question: "] * 3, ["Answer: "] * 3), "speech"),
        (([""] * 3, [""] * 3), "speech"),
        (([""] * 3, [""] * 3), "press_conference"),
        ((LAYOUTS["outlets"][0], [""] * 3), "speech"),
    ],
)
def test_a_speaker_keeps_the_questions_that_they_pose_themselves(labels, kind):
    assert list_turns(build_transcript(*labels), kind, "Ida Okoro") == []


def test_a_text_whose_answers_lost_their_labels_stays_whole():
    text = build_transcript(LAYOUTS["outlets"][0], [""] * 3)
    assert list_turns(text, "press_conference", "Ida Okoro") == []


def test_every_member_of_a_meeting_speaks_for_the_bank():
    text = get_data_path("transcripts/fomc_transcript_2008-10-07.txt").read_text()
    turns = list_turns(text, "transcript")
    assert {section for _, section, _ in turns} == {"prepared"}
    assert {"Bernanke", "Geithner", "Kohn", "Yellen"} <= {speaker for speaker, _, _ in turns}


@given(st.lists(st.text("ab .?—é", min_size=1, max_size=12), min_size=3, max_size=3))
def test_masking_keeps_offsets_and_no_sentence_spans_two_turns(endings):
    labels = [f"{ending}x\nCHAIR OKORO. " for ending in endings]
    text = build_transcript(LAYOUTS["capitals"][0], labels)
    documents = add_turns(pa.record_batch({"clean_text": [text], "kind": ["press_conference"]}))
    turns = parse_turns(documents["turns"][0].as_py())
    sentences = split_sentences(select_sections(documents, SECTIONS))
    sections = attribute_sentences(documents, sentences.document, sentences.start)["section"]
    own_sentences = []
    for start, end, sentence, section in zip(*sentences[1:], sections.to_pylist(), strict=True):
        assert sentence == text[start:end]
        assert [t.section for t in turns if t.start <= start and end <= t.end] == [section]
        own_sentences += [sentence] * (section != "question")
    assert len(turns) == 7
    assert split_sentences(select_sections(documents)).texts == own_sentences


def test_a_turn_without_a_label_ends_its_sentence():
    text = build_transcript(*LAYOUTS["no labels"]).replace("That is all.", "So it is in the U.S.")
    documents = add_turns(pa.record_batch({"clean_text": [text], "kind": ["press_conference"]}))
    sentences = split_sentences(select_sections(documents, SECTIONS)).texts
    assert sentences.count("So it is in the U.S.") == 3
