import numpy as np
import pytest

from cbtext_spark.spark.batches import to_batches
from cbtext_spark.topics import coherence_scorer


def test_coherence_equals_gensim_on_text_without_repeats(spark, monkeypatch):
    from gensim.corpora import Dictionary
    from gensim.models import CoherenceModel

    rng = np.random.default_rng(0)
    terms = [f"w{n}" for n in range(400)]
    texts = [rng.permutation(terms)[: rng.integers(20, 300)].tolist() for _ in range(30)]
    models = [rng.permutation(400)[:60].reshape(3, 20).astype(np.int32) for _ in range(3)]
    monkeypatch.setattr(
        coherence_scorer, "MAX_TRACKED_TERMS", 120
    )  # so that the models take two passes
    scorer = coherence_scorer.CoherenceScorer(
        to_batches(spark.createDataFrame([(text,) for text in texts], ["tokens"])), terms
    )
    for model, scores in zip(models, scorer.score_models(models), strict=True):
        topics = [[terms[n] for n in topic] for topic in model]
        for name, gensim_name in (("c_v", "c_v"), ("npmi", "c_npmi")):
            reference = CoherenceModel(
                topics=topics,
                texts=texts,
                dictionary=Dictionary(texts),
                coherence=gensim_name,
                processes=1,
            )
            assert scores[name] == pytest.approx(reference.get_coherence(), abs=1e-6)
