"""Models as their configuration describes them, against sentence-transformers."""

import json
import re

import numpy as np
import pytest

from cbtext_spark import UserError
from cbtext_spark.measures.embed.embeddings import normalize_vectors
from cbtext_spark.measures.embed.stage import DEFAULT_ENCODER
from cbtext_spark.measures.pretrained import distribution, loading
from cbtext_spark.measures.pretrained.onnx_model import OnnxModel
from cbtext_spark.measures.pretrained.sources import ModelSource, resolve_source
from cbtext_spark.warehouse.manifest import SavedEmbedding, SavedTagger

pytestmark = pytest.mark.integration
SENTENCES = ["Inflation has risen well above our target.", "Yes.", "Banks hold more capital now."]


@pytest.fixture
def encoder(tmp_path, monkeypatch):
    library = pytest.importorskip("sentence_transformers", reason="needs the transformers extra")
    monkeypatch.setenv("CBTEXT_CACHE", str(tmp_path / "cache"))
    return library.SentenceTransformer(DEFAULT_ENCODER)


@pytest.mark.parametrize("variant", ["mean", "cls", "prompted"])
def test_embeddings_equal_sentence_transformers(encoder, variant, tmp_path):
    from sentence_transformers.sentence_transformer.modules import Dense, Pooling

    if variant == "cls":
        encoder[1] = Pooling(384, "cls")
        encoder[2] = Dense(384, 32)
    elif variant == "prompted":
        encoder.prompts = {"query": "Find: ", "document": "Speech: "}
        encoder.max_seq_length = 32
    encoder.save(str(tmp_path / "model"))
    model = OnnxModel(
        distribution.prepare_model(resolve_source(tmp_path / "model"), loading.ENCODER)
    )
    for is_query, encode in ((False, encoder.encode_document), (True, encoder.encode_query)):
        vectors = normalize_vectors(model.embed_sentences(SENTENCES, is_query))
        assert (vectors * normalize_vectors(encode(SENTENCES))).sum(axis=1).min() > 0.999
    assert (
        np.max(list(map(len, model._encode_windows(["rate " * 600])[0]))) == encoder.max_seq_length
    )


def test_an_encoder_that_leaves_its_prompt_out_is_refused(encoder, tmp_path):
    encoder.prompts = {"query": "Find: "}
    encoder[1].include_prompt = False
    encoder.save(str(tmp_path / "model"))
    with pytest.raises(UserError, match="include_prompt"):
        loading.load_model(resolve_source(tmp_path / "model"), loading.ENCODER)


@pytest.mark.parametrize(
    ("config", "name"),
    [
        ({"id2label": {"0": "score"}}, "one-label"),
        ({"problem_type": "multi_label_classification"}, "multi_label"),
    ],
)
def test_a_classifier_without_exclusive_classes_is_refused(config, name, tmp_path):
    config |= {"model_type": "bert", "architectures": ["BertForSequenceClassification"]}
    (tmp_path / "config.json").write_text(json.dumps(config))
    with pytest.raises(UserError, match=name):
        loading.load_model(resolve_source(tmp_path), loading.CLASSIFIER)


def test_other_weights_have_another_id(tmp_path):
    source = resolve_source(DEFAULT_ENCODER)
    assert re.fullmatch("[0-9a-f]{40}", source.revision)
    assert source.compute_weights_id("") != source._replace(revision="0" * 40).compute_weights_id(
        ""
    )
    (tmp_path / "1_Pooling").mkdir()
    (tmp_path / "1_Pooling/config.json").write_text("{}")
    saved = SavedTagger(
        source=str(tmp_path), weights=ModelSource(str(tmp_path)).compute_weights_id("")
    )
    assert distribution.get_saved_source(saved, "").name == str(tmp_path)
    (tmp_path / "1_Pooling/config.json").write_text('{"pooling_mode": "cls"}')
    with pytest.raises(UserError, match="has changed"):
        distribution.get_saved_source(saved, "")


def test_an_encoder_of_format_1_has_no_id_and_still_loads():
    saved = SavedEmbedding(method="sentence", source=DEFAULT_ENCODER)
    assert distribution.get_saved_source(saved, loading.ENCODER) == ModelSource(DEFAULT_ENCODER)


@pytest.mark.parametrize(
    "name", ["FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base", "dslim/bert-base-NER"]
)
def test_a_tagger_labels_whole_words_with_each_tokenizer(name, tmp_path, monkeypatch):
    transformers = pytest.importorskip("transformers", reason="needs the transformers extra")
    monkeypatch.setenv("CBTEXT_CACHE", str(tmp_path / "cache"))
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, model_max_length=16)
    sizes = {
        "hidden_size": 8,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "intermediate_size": 8,
    }
    config = transformers.BertConfig(vocab_size=len(tokenizer), **sizes)
    transformers.BertForTokenClassification(config).save_pretrained(tmp_path / "model")
    tokenizer.save_pretrained(tmp_path / "model")
    model = OnnxModel(
        distribution.prepare_model(resolve_source(tmp_path / "model"), loading.TAGGER)
    )
    text = "Chair Powell met Šefčovič, of the Commission (EC), and Kganyago in Zürich. " * 2
    words = [text[start:end] for start, end, _ in model.tag_words([text])[0]]
    assert [word for word in words if word[0].isalpha()] == re.findall(r"\w+", text)
