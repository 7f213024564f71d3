"""One DTM, and one scorer for every engine's topics on it."""

from pathlib import Path
from typing import Any

import numpy as np
from pyspark.ml.clustering import LDA
from scipy.sparse import csr_matrix

from benchmarks import peers
from benchmarks.setup import read_table, time_call
from cbtext_spark.pipeline import TABLES
from cbtext_spark.runner.context import DocumentBatch
from cbtext_spark.topics import cells, mllib
from cbtext_spark.topics.coherence_scorer import CoherenceScorer
from cbtext_spark.warehouse.opening import open_warehouse


class TopicEvaluator:
    def __init__(self, warehouse: Path) -> None:
        self.warehouse = warehouse
        with open_warehouse(warehouse, TABLES.values()) as tables:
            self.dtm = cells.ScopeMatrix(
                DocumentBatch(tables, None), read_table(warehouse, "dtm", ["scope"])["scope"][0]
            )
        self.terms = read_table(warehouse, "vocabulary").sort_values("term_id")["term"].tolist()
        training = self.dtm.collect_training_counts()
        self.matrix = csr_matrix(training[::-1], shape=(training.document_count, len(self.terms)))
        self.held_out = self.dtm.collect_held_out_set()
        self.scorer = CoherenceScorer(tables.scan_table(TABLES["tokens"], ["tokens"]), self.terms)

    def evaluate_topics(
        self, cell: cells.Cell, seconds: float, topics: np.ndarray
    ) -> dict[str, Any]:
        topics = topics.astype(np.float32)
        [scores] = self.scorer.score_models([cells.select_top_terms(topics)])
        perplexity = self.held_out.compute_perplexity(topics, cell.alpha)
        return cell._asdict() | {"seconds": seconds, "perplexity": perplexity, "c_v": scores["c_v"]}

    def fit_plain_mllib(
        self, cell: cells.Cell, partitions: int, schedule: dict[str, Any] = peers.MLLIB_AS_THE_PAPER
    ) -> peers.Fitted:
        vectors = mllib.build_feature_vectors(self.dtm, len(self.terms), partitions).cache()
        vectors.count()
        priors = {"docConcentration": [cell.alpha], "topicConcentration": cell.beta}
        estimator = LDA(
            k=cell.k,
            seed=cell.seed,
            optimizeDocConcentration=False,
            **priors,
            **schedule,
        )
        seconds, model = time_call(lambda: estimator.fit(vectors))
        return seconds, model.topicsMatrix().toArray()
