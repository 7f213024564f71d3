import numpy as np
import pytest
from pyspark.ml import Pipeline
from pyspark.ml.feature import CountVectorizerModel

from cbtext_spark import Project, UserError, ml
from tests.support import ROOT, assert_equals_warehouse, read_table


def test_a_pipeline_gives_the_warehouses_scores_and_shares(demo_pipeline, demo_warehouse):
    model, documents, _ = demo_pipeline
    assert_equals_warehouse(model.transform(documents).collect(), demo_warehouse)


def test_null_and_empty_texts_give_null_and_other_columns_stay(demo_pipeline, spark):
    model, *_ = demo_pipeline
    texts = [(1, None, None), (2, "", None), (3, "Inflation has risen sharply.", "speech")]
    rows = model.transform(
        spark.createDataFrame(texts, "n int, text string, kind string").coalesce(1)
    )
    first, second, third = rows.orderBy("n").collect()
    assert first.tokens is None
    assert second.tokens == []
    for row in (first, second):
        assert (row.tone, row.stance, row.topicDistribution) == (None, None, None)
    assert third.stance == 1
    assert sum(third.topicDistribution) == pytest.approx(1)


def test_params_are_saved_and_validated(spark, tmp_path):
    Pipeline(stages=[ml.ToneScorer(minHits=1, extraNegative=["fog"])]).save(str(tmp_path / "p"))
    [scorer] = Pipeline.load(str(tmp_path / "p")).getStages()
    texts = spark.createDataFrame([["There is fog."]], "clean_text string")
    assert scorer.transform(texts).first().tone == -1
    assert scorer.transform(texts, {scorer.minHits: 2}).first().tone is None
    with pytest.raises(UserError, match="Did you mean 'minHits'"):
        ml.ToneScorer(minHit=1)
    with pytest.raises(UserError, match="min_hits = 0"):
        ml.ToneScorer(minHits=0).transform(texts)


def test_a_selected_model_loads_in_mllib(demo_pipeline, demo_warehouse, tmp_path):
    project = Project(demo_warehouse)
    lda = demo_pipeline[0].stages[-1]
    terms = read_table(demo_warehouse, "vocabulary").sort_values("term_id")["term"].tolist()
    project.mllib_model().save(str(tmp_path / "lda"))
    model = type(lda.toLocal()).load(str(tmp_path / "lda"))
    assert model.getK() == 4
    assert lda.vocabulary == terms
    np.testing.assert_allclose(
        model.topicsMatrix().toArray(), lda.toLocal().topicsMatrix().toArray(), rtol=1e-4
    )
    counts = CountVectorizerModel.from_vocabulary(terms, "tokens", "features")
    rows = model.transform(counts.transform(project.table("tokens"))).orderBy("doc_id").collect()
    expected = read_table(demo_warehouse, "document_topics")["share"]
    actual = np.ravel([row.topicDistribution for row in rows])
    assert np.abs(actual - expected).mean() < 0.01  # MLlib infers by variational Bayes


def test_the_documented_example_runs(demo_warehouse, tmp_path):
    code = (ROOT / "docs/spark-ml.md").read_text().split("```")[1].removeprefix("python")
    documents = Project(demo_warehouse).table("documents")
    names = {"speeches": documents.select("text", "speaker", "kind").limit(60)}
    exec(code.replace('"model"', repr(str(tmp_path / "model"))), names)
    assert len(names["scored"].first().topicDistribution) == 4


def test_each_param_has_a_setter_and_a_getter():
    lda = ml.FanoutLDA().setK(7).setMinDF(2).setInputCol("words").setDocIdCol("id")
    assert (lda.getK(), lda.getMinDF(), lda.getInputCol(), lda.getDocIdCol()) == (
        7,
        2,
        "words",
        "id",
    )
    assert ml.FanoutLDA().getK() == 10


def test_describe_topics_equals_mllibs(demo_pipeline):
    lda = demo_pipeline[0].stages[-1]
    actual, expected = (model.describeTopics(5).collect() for model in (lda, lda.toLocal()))
    assert [row[:2] for row in actual] == [row[:2] for row in expected]
    np.testing.assert_allclose(
        [r.termWeights for r in actual], [r.termWeights for r in expected], 1e-4
    )
