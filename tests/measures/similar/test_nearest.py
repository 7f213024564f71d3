import shutil
from collections import Counter

import numpy as np
import pytest
from sklearn.feature_extraction import DictVectorizer
from sklearn.metrics.pairwise import cosine_similarity

from cbtext_spark import Project, UserError, demo, extras
from cbtext_spark.measures.embed.vector_files import read_term_vectors
from tests.support import hash_files, read_table

ARCADIA = demo.BANKS[0]


@pytest.fixture(scope="module")
def project(demo_warehouse, tmp_path_factory):
    directory = shutil.copytree(demo_warehouse, tmp_path_factory.mktemp("vectors") / "warehouse")
    return Project(directory), directory


@pytest.mark.parametrize("method", ["word2vec", "doc2vec", "lsa"])
def test_embeddings_find_the_planted_subjects(project, method):
    project, _ = project
    assert project.embed(method, dimensions=8).count() == 432
    nearest = project.similar(
        text="Carbon, coal and warming oceans near glaciers", by=method
    ).collect()
    assert {row.title for row in nearest} == {"Climate and finance"}
    if method == "lsa":
        words = {row.term for row in project.similar(word="Wages", by=method, limit=5).collect()}
        assert words < set(demo.SUBJECTS["The outlook for inflation"].split()) - {"wage"}
        with pytest.raises(UserError, match="not in the vocabulary.*'inflation'"):
            project.similar(word="inflaton", by=method)


def test_cosines_equal_scikit_learns(project):
    project, directory = project
    dtm = read_table(directory, "dtm")
    rows = [dict(zip(row.term_ids, row.tfidf, strict=True)) for row in dtm.itertuples()]
    expected = cosine_similarity(DictVectorizer(sparse=False).fit_transform(rows))[0]
    actual = project.similar(doc=dtm["doc_id"][0], limit=5).toPandas()
    np.testing.assert_allclose(actual["cosine"], np.sort(expected)[::-1][1:6], rtol=1e-5)

    project.similar(previous=True, banks=[ARCADIA])
    documents = read_table(directory, "documents").merge(
        read_table(directory, "tokens")[["doc_id", "tokens"]]
    )
    subset = documents[documents["bank"] == ARCADIA].sort_values(["date", "doc_id"])
    actual = subset.merge(read_table(directory, "document_similarity"), on="doc_id")
    counts = DictVectorizer(sparse=False).fit_transform(map(Counter, subset["tokens"]))
    np.testing.assert_allclose(actual["cosine"], [np.nan, *cosine_similarity(counts).diagonal(1)])
    first, second = map(set, subset["tokens"][:2])
    assert actual["jaccard"][1] == len(first & second) / len(first | second)


def test_missing_gensim_error_names_the_install_command(project, monkeypatch):
    project, directory = project
    before = hash_files(directory)
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    for call in (project.gensim_model, lambda: project.embed("doc2vec", dimensions=9)):
        with pytest.raises(UserError, match="scripts/install-gensim"):
            call()
    assert hash_files(directory) == before


def test_without_gensim_the_default_is_lsa(warehouse, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda _: None)
    assert Project(warehouse).embed().first().model == "lsa"
    assert Project(warehouse).similar(word="wage").count() == 10


@pytest.mark.parametrize(
    ("name", "header"), [("a.txt", False), ("a.vec", True), ("a.bin.gz", True)]
)
def test_word_vector_formats(tmp_path, name, header):
    vectors = pytest.importorskip("gensim.models", reason="needs the gensim extra").KeyedVectors(2)
    vectors.add_vectors(
        ["Wage", "wage", "Basel", "rate"], np.array([[9, 9], [1, 0], [0, 2], [0, 1]])
    )
    vectors.save_word2vec_format(str(tmp_path / name), binary="bin" in name, write_header=header)
    actual = read_term_vectors(tmp_path / name, ["wage", "basel", "wage_rate", "coal"])
    assert {term: vector.tolist() for term, vector in actual.items()} == {
        "wage": [1, 0],
        "basel": [0, 2],
        "wage_rate": [0.5, 0.5],
    }


def test_pretrained_word_vectors(project, tmp_path):
    project, _ = project
    (path := tmp_path / "glove.txt").write_text("wage 1 0\nprice 4 3\ncoal 0 1\nunicorn 1 0\n")
    assert project.embed(model=path).count() == 432
    nearest = project.similar(word="wages", by="words").collect()
    assert [(row.term, round(row.cosine, 5)) for row in nearest] == [("price", 0.8), ("coal", 0)]
    assert project.similar(text="coal", by="words").first().title == "Climate and finance"
    path.write_text("These are no vectors.")
    with pytest.raises(UserError, match="not a GloVe"):
        project.embed(model=path)
