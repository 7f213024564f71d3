import numpy as np
import pytest

from cbtext_spark import Project, demo
from cbtext_spark.text.stems import create_stemmer
from cbtext_spark.topics.labels import compute_term_matches
from cbtext_spark.topics.model import TopicModel
from tests.support import read_table


def test_planted_topics_are_recovered(demo_warehouse):
    topics = (
        read_table(demo_warehouse, "topics")
        .merge(read_table(demo_warehouse, "topic_labels"), on="topic")
        .set_index("label")
    )
    assert sorted(topics.index) == ["CLIMATE", "MACPRUD", "MON_POL", "PAYSECS"]
    documents = read_table(demo_warehouse, "documents").merge(
        read_table(demo_warehouse, "index_documents"), on="doc_id"
    )
    assert documents.groupby("title")["label"].nunique().max() == 1
    for title, label in documents.groupby("title")["label"].first().items():
        assert set(topics["top_terms"][label][:10]) <= set(demo.SUBJECTS[title].split())


def test_the_saved_model_loads_in_gensim(demo_warehouse):
    model = Project(demo_warehouse).gensim_model()
    weights = read_table(demo_warehouse, "topic_terms").pivot(
        index="topic", columns="term", values="weight"
    )
    np.testing.assert_allclose(
        model.get_topics(), weights[[model.id2word[n] for n in range(model.num_terms)]], atol=1e-6
    )
    topic, share = max(
        model[model.id2word.doc2bow(["carbon", "flood", "climate"])], key=lambda pair: pair[1]
    )
    assert read_table(demo_warehouse, "topic_labels")["label"][topic] == "CLIMATE"
    assert share > 0.8


@pytest.mark.parametrize("form", ["stem", "snowball", "lancaster"])
def test_seeds_match_the_terms_of_each_stemmer(form):
    terms = create_stemmer(form)(["inflation", "generously"])
    model = TopicModel("all", "id", 0.1, 0.1, terms, np.eye(2, dtype="f4"))
    seeds = {"A": {"inflation": 1.0}, "B": {"generously": 1.0}}
    np.testing.assert_allclose(compute_term_matches(model, seeds, form)[:, :2], np.eye(2), atol=0.1)
