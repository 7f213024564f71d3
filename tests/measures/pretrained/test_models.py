"""Real small models from the hub, against the transformers library's own pipelines."""

import json

import numpy as np
import pytest

from cbtext_spark import Project, UserError, extras
from cbtext_spark.measures.embed.stage import DEFAULT_ENCODER
from cbtext_spark.measures.entities.stage import DEFAULT_TAGGER
from cbtext_spark.measures.entities.tagging import ENTITY_TYPES
from cbtext_spark.measures.pretrained.distribution import prepare_model
from cbtext_spark.measures.pretrained.onnx_model import OnnxModel
from cbtext_spark.measures.pretrained.sources import resolve_source
from tests.support import FED, find_spacy_pipeline, read_table, write_rows

pytestmark = pytest.mark.integration
CLASSIFIER = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
SENTENCES = [
    "Speech by Jane Austen, Governor of the Bank of England.",
    "The café 😀 was wonderful, and Charles Dickens told the Fed so in Paris on 3 May 2021.",
    "Sadly, Dickens lost $5 billion in an awful year.",
]
LONG_SENTENCE = "We said that " + "the rates and the prices and " * 110 + "the IMF were there"


@pytest.fixture(scope="module", autouse=True)
def transformers():
    return pytest.importorskip("transformers", reason="needs the transformers extra")


@pytest.fixture(scope="module")
def corpus(spark, tmp_path_factory):
    directory = tmp_path_factory.mktemp("pretrained")
    texts = {"2021-01-01": "\n".join(SENTENCES), "2022-01-01": LONG_SENTENCE}
    rows = [{"date": day, "bank": "BoE", "text": text} for day, text in texts.items()]
    project = Project(directory / "warehouse", quiet=True)
    project.ingest(write_rows(directory / "speeches.csv", rows))
    return project, directory / "warehouse"


def read_spans(warehouse, name):
    rows = read_table(warehouse, "documents")[["doc_id", "date", "clean_text"]].merge(
        read_table(warehouse, name)
    )
    rows = rows.sort_values(["date", "start"])
    return rows.assign(span=[row.clean_text[row.start : row.end] for row in rows.itertuples()])


@pytest.mark.slow
def test_entities(corpus, transformers):
    project, warehouse = corpus
    project.entities()
    actual = read_spans(warehouse, "entities")
    assert actual["span"].tolist() == actual["text"].tolist()
    tagger = transformers.pipeline("ner", DEFAULT_TAGGER, aggregation_strategy="first")
    expected = [
        s[e["start"] : e["end"]]
        for s in SENTENCES
        for e in tagger(s)
        if e["entity_group"] != "MISC"
    ]
    assert actual.query("type not in ('date', 'amount')")["text"].tolist() == [*expected, "IMF"]
    counts = read_table(warehouse, "entity_counts").set_index("name")["mentions"]
    assert counts[["Charles Dickens", FED, "International Monetary Fund"]].tolist() == [2, 1, 1]
    speakers = read_table(warehouse, "document_speakers").dropna()[
        ["speaker", "role", "affiliation"]
    ]
    assert speakers.to_numpy().tolist() == [["Jane Austen", "Governor", "Bank of England"]]


def test_entities_by_spacy(corpus):
    spacy = pytest.importorskip("spacy", reason="needs the spacy extra")
    (project, warehouse) = corpus
    pipeline = find_spacy_pipeline()
    project.entities(model=pipeline.parent)
    actual = read_spans(warehouse, "entities").query("type not in ('date', 'amount')")
    documents = spacy.load(pipeline).pipe([*SENTENCES, LONG_SENTENCE])
    expected = [
        (entity.text.removeprefix("the "), ENTITY_TYPES[entity.label_])
        for document in documents
        for entity in document.ents
        if entity.label_ in ENTITY_TYPES
    ]
    assert list(zip(actual["span"], actual["type"], strict=True)) == expected
    assert ("Bank of England", "organization") in expected
    with pytest.raises(UserError, match="spacy download en_core_web_lg"):
        project.entities(model="en_core_web_lg")


def test_a_masked_word(cli):
    arguments = "fill-mask", "--model", "distilbert/distilbert-base-uncased", "--json", "-n", 3
    rows = json.loads(
        cli(*arguments, "The central bank raised interest [MASK] to fight inflation.")
    )["rows"]
    assert len(rows) == 3
    assert rows[0]["word"] == "rates"
    assert rows[0]["probability"] > 0.5
    with pytest.raises(UserError, match="exactly one"):
        Project.fill_mask("No gap.")


@pytest.mark.slow
def test_a_sequence_classifier(corpus, transformers):
    project, warehouse = corpus
    project.classify(model=CLASSIFIER, name="sst")
    actual = read_spans(warehouse, "sentence_classes")
    expected = transformers.pipeline(model=CLASSIFIER, task="text-classification")(SENTENCES)
    assert actual["span"].tolist() == [*SENTENCES, LONG_SENTENCE]
    assert actual["label"][:3].tolist() == [row["label"] for row in expected]
    np.testing.assert_allclose(
        actual["probability"][:3], [row["score"] for row in expected], atol=0.05
    )
    assert read_table(warehouse, "document_classes").query("sentences == 3")[
        "net_score"
    ].item() == pytest.approx(1 / 3)


def test_quantization_error_is_below_the_recomputation_margin():
    model = OnnxModel(prepare_model(resolve_source(CLASSIFIER), "SequenceClassification"))
    windows, _ = model._encode_windows(SENTENCES)
    quantized_margins, float_margins = (
        np.diff([logits for _, logits in model._run_session(session, windows)])
        for session in (model._quantized_session, model._float_session)
    )
    np.testing.assert_allclose(quantized_margins, float_margins, atol=2.0)


def test_sentence_embeddings_pool_the_whole_speech(corpus, transformers):
    project, _ = corpus
    vectors = np.array([row.vector for row in project.embed("sentence").collect()])
    states = [
        np.array(subset[0])
        for subset in transformers.pipeline("feature-extraction", DEFAULT_ENCODER)(SENTENCES)
    ]
    expected = sum(
        len(subset) * subset.mean(0) / np.linalg.norm(subset.mean(0)) for subset in states
    )
    assert (vectors @ expected).max() / np.linalg.norm(expected) > 0.995
    assert project.similar(text="novelists in France", by="sentence").first().date.year == 2021


def test_a_wrong_model_or_a_missing_extra_is_named(corpus, tmp_path, monkeypatch):
    project, _ = corpus
    with pytest.raises(UserError, match="neither a directory nor"):
        project.entities(model="no/such/model")
    with pytest.raises(UserError, match="TokenClassification"):
        project.entities(model=CLASSIFIER)
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    with pytest.raises(UserError, match=r"pip install .*\[transformers\]"):
        project.entities(model=DEFAULT_TAGGER)
