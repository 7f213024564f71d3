import numpy as np
import pytest
from scipy.sparse import csr_array

from cbtext_spark import UserError
from cbtext_spark.topics.keywords import match_keywords
from cbtext_spark.topics.lda import TrainingSet, infer_topic_shares
from cbtext_spark.topics.matrices import CountMatrix
from tests.support import open_project, read_table


def test_a_keyword_matches_its_lemma_its_phrases_and_its_prefix():
    terms = ["house", "housing", "house_price", "cyber", "cyberattack", "carbon_tax"]
    lists = {"a": ["Housing", "house prices"], "b": ["cyber*", "taxes"], "c": ["ghost"]}
    keywords, unmatched = match_keywords(lists, terms, "lemma")
    assert {name: ids.tolist() for name, ids in keywords.items()} == {"a": [1, 2], "b": [3, 4, 5]}
    assert unmatched == ["ghost"]


@pytest.mark.parametrize("passes", [2, 200])
def test_a_rare_subject_keeps_its_topic_when_a_larger_one_has_none(passes):
    """Four large subjects compete for three free topics, and the fifth is in 2% of the documents."""
    rng = np.random.default_rng(0)
    subjects = np.r_[np.arange(490) % 4, [4] * 10]
    probabilities = np.kron(np.eye(5), np.ones(20)) / 20
    counts = csr_array(np.array([rng.multinomial(80, probabilities[n]) for n in subjects]))
    data = CountMatrix.from_arrays(counts.indptr, counts.indices, counts.data)
    training = TrainingSet(data, 100, [np.array([80])])
    topics = training.sort_topics(training.fit(4, 0.1, 0.1, 0, passes))
    shares = infer_topic_shares(data, topics, 0.1)[:, 0]
    assert shares[subjects == 4].min() > 0.9
    assert shares[subjects < 4].max() < 0.1


def test_keyword_topics_come_first_under_their_names(warehouse, tmp_path):
    (path := tmp_path / "topics.csv").write_text("Topic;Keywords\nWarming;coal, ocean\nCards;card")
    with pytest.raises(UserError, match="needs --engine fanout"):
        open_project(warehouse, {"topics.keywords_file": path, "topics.engine": "mllib"}).index()
    with pytest.raises(UserError, match="K = 2 leaves no free one"):
        open_project(warehouse, {"topics.keywords_file": path, "topics.k": [2]}).index()
    project = open_project(warehouse, {"topics.keywords_file": path})
    project.index()
    topics = read_table(warehouse, "topics")
    assert topics["name"][:2].tolist() == ["warming", "cards"]
    assert len(topics) > 2
    shares = project.series("topic_share", topic="warming", by="label", frequency="all")
    assert shares["label"][0] == "CLIMATE"
    assert shares["value"][0] > 0.7 > 0.2 > shares["value"][1]
