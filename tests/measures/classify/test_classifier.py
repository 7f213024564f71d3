import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_union

from cbtext_spark import UserError
from cbtext_spark.measures.classify import classifier, evaluation
from cbtext_spark.measures.classify.features import TfidfFeatures
from cbtext_spark.measures.classify.labelled_sentences import read_sentences
from tests.support import get_data_path

TEXTS = ["rates rose and rose again", "growth fell", "rates fell a bit", "growth rose", ""]


def test_features_equal_scikit_learns():
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+")
    grams = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    expected = make_union(words, grams).fit(TEXTS).transform(new := ["rates rose", "news fell", ""])
    actual = TfidfFeatures.fit(pa.array(TEXTS)).transform(pa.array(new))
    np.testing.assert_allclose(actual.toarray(), expected.toarray(), atol=1e-6)


def test_a_saved_forest_predicts_like_scikit_learn():
    labels = np.array(list("abbac"))
    texts = pa.array(TEXTS)
    trained = classifier.train_classifier(texts, labels, np.arange(5), "forest")
    rows = trained.features.transform(texts)
    expected = RandomForestClassifier(random_state=0).fit(rows, labels).predict_proba(rows)
    loaded = classifier.Classifier.from_bytes(trained.to_bytes())
    np.testing.assert_allclose(loaded.predict_probabilities(texts), expected)


def test_labels_as_spreadsheets_write_them(tmp_path):
    content = "Sentence;Class\na;1\nb;1,0\nc;−1\nd;-1e+00\ne;#DIV/0!\nf;NaN\ng;\n"
    (path := tmp_path / "labelled.csv").write_text(content)
    assert read_sentences(path, None, None)["label"].tolist() == ["1", "1", "-1", "-1"]
    path.write_text(f"{content}Total;0\n")
    with pytest.raises(UserError, match="only one row has the label '0'"):
        read_sentences(path, None, None)


def test_repeats_are_in_the_same_split():
    texts = pd.Series([f"Rates rose {n % 50}{'.' * (n % 3)}" for n in range(200)])
    is_held_out = evaluation.sample_held_out(
        pd.Series(["a", "b"] * 100), evaluation.group_duplicate_sentences(texts)
    )
    assert is_held_out.sum() == 40
    assert (is_held_out.reshape(4, 50) == is_held_out[:50]).all()


def test_the_ecb_sentences_reach_the_published_accuracy():
    rows = read_sentences(get_data_path("sentences/ECB_prelabelled_sent.csv"), None, None)
    training, test = train_test_split(rows, test_size=0.2, stratify=rows["label"], random_state=42)
    groups = evaluation.group_duplicate_sentences(training["text"])
    trained = classifier.train_classifier(
        pa.array(training["text"]), training["label"].to_numpy(), groups, "logistic"
    )
    class_scores = trained.predict_probabilities(pa.array(test["text"]))
    scores, confusion = evaluation.evaluate_predictions(
        test["label"].to_numpy(), class_scores, trained.labels
    )
    correct_count = confusion.query("actual == predicted")["rows"].sum()
    assert scores["accuracy"] == pytest.approx(correct_count / len(test))
    assert scores["accuracy"] >= 0.96
