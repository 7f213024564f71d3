import shutil

import numpy as np
import pytest

from cbtext_spark import Project, UserError, demo
from tests.support import hash_files, read_table, write_rows


def test_a_classifier_or_a_lexicon_drives_the_index(warehouse, tmp_path, cli):
    sentences = [s for row in demo.generate_speeches(seed=1)[:15] for s in row["text"].split(". ")]
    rows = [
        {
            "Sentence": s,
            "Label": "Positive" if any(w in s for w in demo.POSITIVE_WORDS) else "negative",
        }
        for s in sentences
    ]
    output = cli(
        "classify",
        "--train",
        write_rows(tmp_path / "tone.csv", rows),
        "-w",
        warehouse,
        "--since",
        "2021-01-01",
    )
    scores = read_table(warehouse, "classifier_scores").set_index("scorer")["accuracy"]
    assert scores["classifier"] > 0.95 > scores["textblob"]
    assert "lexicon" in output

    before = read_table(warehouse, "sentiment_index")["value"]
    Project(warehouse, settings={"index.lexicon": "tone"}).index()  # which scores the rest
    assert len(read_table(warehouse, "sentence_classes")) == 432 * 20
    after = read_table(warehouse, "sentiment_index")["value"]
    assert after.corr(before) > 0.9
    assert not after.equals(before)

    (lexicon_path := tmp_path / "ice.csv").write_text("word\nglaci*\n")
    project = Project(
        warehouse, settings={"sentiment.lexicons": [str(lexicon_path)], "index.lexicon": "ice"}
    )
    project.index()
    texts = read_table(warehouse, "documents")["text"]
    expected = 100 * texts.str.count("glacier") / texts.str.split().str.len()
    np.testing.assert_allclose(read_table(warehouse, "index_documents")["net_score"], expected)
    month = read_table(warehouse, "index_changes").query("value > 0").iloc[0]
    words = project.explain(month["bank"], str(month["month"]))["words"]
    assert sum(word["contribution"] for word in words) == pytest.approx(month["value"])

    hashes_before = hash_files(warehouse)
    with pytest.raises(UserError, match="1 class"):
        project.classify(train=write_rows(tmp_path / "one.csv", [r | {"Label": "a"} for r in rows]))
    with pytest.raises(UserError, match="Did you mean 'tone'"):
        Project(warehouse, settings={"index.lexicon": "tones"}).index()
    assert hash_files(warehouse) == hashes_before


@pytest.fixture(scope="module")
def project(demo_warehouse, tmp_path_factory):
    directory = shutil.copytree(demo_warehouse, tmp_path_factory.mktemp("vectors") / "warehouse")
    return Project(directory), directory
