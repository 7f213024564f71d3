"""Fine-tuning of the smallest encoder on planted classes, and classifiers as files."""

import shutil

import pandas as pd
import pytest

from cbtext_spark import Project, UserError, demo
from cbtext_spark.measures.classify import fine_tuning
from cbtext_spark.runner.progress import ProgressReporter
from tests.support import hash_files, open_project, read_table

pytestmark = pytest.mark.integration
BASE_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
TEXTS = ["The harvest is sunny.", "The harvest is rainy."]


@pytest.fixture(scope="module")
def sentences_csv(tmp_path_factory):
    subjects = sorted({word for words in demo.SUBJECTS.values() for word in words.split()})[:60]
    rows = [
        {"text": f"The {subject} is {word}.", "label": label}
        for subject in subjects
        for word, label in (("sunny", "up"), ("rainy", "down"))
    ]
    pd.DataFrame(rows).to_csv(path := tmp_path_factory.mktemp("sentences") / "a.csv", index=False)
    return path


def create_project(directory):
    project = open_project(directory)
    rows = {"date": ["2020-01-01", "2020-02-01"], "bank": "BoE", "kind": "speech"}
    project.ingest(pd.DataFrame(rows | {"text": [f"{text} {text} {text}" for text in TEXTS]}))
    return project


def assert_export_is_usable(path, directory):
    scored = Project(directory / "none").score(pd.DataFrame({"text": TEXTS}), model=path)
    assert scored[["class", "net_score"]].to_numpy().tolist() == [["up", 1], ["down", -1]]
    create_project(directory / "other").classify(model=path)
    classes = read_table(directory / "other", "document_classes")
    assert sorted(classes["net_score"]) == [-1, 1]
    assert set(classes["model"]) == {path.stem}


@pytest.mark.slow
def test_fine_tuning_resumes_and_its_model_moves(
    spark, sentences_csv, tmp_path, monkeypatch, capsys
):
    pytest.importorskip("transformers", reason="needs the transformers extra")
    project = create_project(tmp_path / "warehouse")
    monkeypatch.setenv("CBTEXT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setitem(fine_tuning._TRAINING_OPTIONS, "learning_rate", 3e-4)
    monkeypatch.setitem(fine_tuning._TRAINING_OPTIONS, "num_train_epochs", 8)
    options = {
        "train": sentences_csv,
        "base_model": BASE_MODEL,
        "positive": "up",
        "negative": "down",
    }

    def interrupt_second_epoch(self, label, fraction, seconds_left=None):
        if fraction > 0.15:
            assert seconds_left > 0
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(ProgressReporter, "set_progress", interrupt_second_epoch)
        project.classify(**options)
    Project(tmp_path / "warehouse").classify(**options, out=(path := tmp_path / "weather.zip"))
    log = capsys.readouterr().err
    assert "resuming" in log
    assert "epoch 1," not in log
    assert "epoch 2," in log
    assert "epoch 8," not in log
    assert project.classify(**options)["documents"] == 0
    scores = read_table(tmp_path / "warehouse", "classifier_scores").set_index("scorer")
    assert scores["f1"]["classifier"] == 1 > scores["f1"]["lexicon"]

    shutil.rmtree(tmp_path / "cache")
    open_project(tmp_path / "warehouse", {"sentences.stance_model": "a"}).sentences()
    assert sorted(read_table(tmp_path / "warehouse", "sentences")["stance"]) == [-1] * 3 + [1] * 3
    shutil.rmtree(tmp_path / "cache")
    assert_export_is_usable(path, tmp_path)


def test_a_linear_classifier_moves_and_a_damaged_export_is_refused(spark, sentences_csv, tmp_path):
    project = create_project(tmp_path / "warehouse")
    path = tmp_path / "weather.zip"
    project.classify(train=sentences_csv, positive="up", negative="down", out=path)
    assert_export_is_usable(path, tmp_path)
    project.classify(train=sentences_csv, name="weather", algorithm="forest")
    project.classify(model=path)
    assert set(read_table(tmp_path / "warehouse", "classifier_scores")["model"]) == {"a"}
    path.write_bytes(path.read_bytes()[:-50])
    before = hash_files(tmp_path / "warehouse")
    for damaged in (path, *tmp_path.glob("warehouse/_classifiers/*.npz")):
        with pytest.raises(UserError, match="--out FILE.zip"):
            project.classify(model=damaged)
    assert hash_files(tmp_path / "warehouse") == before
