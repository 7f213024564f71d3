"""A selected topic model: its table rows, its application to documents, and exports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import SparkSession

from cbtext_spark.extras import require_extra
from cbtext_spark.spark.arrow import Columns, split_by_value
from cbtext_spark.spark.jvm import create_lda_model
from cbtext_spark.topics.cells import (
    drop_empty_rows,
    select_top_terms,
    to_count_matrix,
    weigh_counts,
)
from cbtext_spark.topics.house_style import TermWeights
from cbtext_spark.topics.lda import infer_topic_shares
from cbtext_spark.topics.matrices import Matrix

_NAME_TERMS = 3


@dataclass(frozen=True)
class TopicModel:
    scope: str
    model_id: str
    alpha: float
    beta: float
    terms: list[str]  # by term_id
    topics: Matrix  # pseudo-counts, terms x topics
    fixed_names: Sequence[str] = ()  # of the first topics

    @classmethod
    def from_tables(
        cls, topics: pd.DataFrame, topic_terms: pa.Table, terms: list[str]
    ) -> TopicModel:
        """Build a model from its rows of `topics` and the rows of `topic_terms`."""
        first = topics.iloc[0]
        weights = np.zeros((len(terms), len(topics)))
        rows = topic_terms.filter(pc.field("model_id") == first["model_id"])
        term_ids = pc.index_in(rows["term"], pa.array(terms, pa.string()))
        weights[term_ids.to_numpy(), rows["topic"].to_numpy()] = rows["weight"].to_numpy()
        counts = (weights * topics.sort_values("topic")["pseudo_count"].to_numpy()).astype("f4")
        names = topics.sort_values("topic")["name"].dropna().tolist()
        priors = first["alpha"], first["beta"]
        return cls(first["scope"], first["model_id"], *priors, terms, counts, names)

    @property
    def k(self) -> int:
        return self.topics.shape[1]

    @property
    def totals(self) -> np.ndarray:
        return self.topics.sum(axis=0, dtype=np.float64)

    @cached_property
    def names(self) -> list[str]:
        """Each topic's name: `fixed_names`, and then its most distinctive terms with no word twice."""
        weights = self.topics / self.totals
        overall = self.topics.sum(axis=1, keepdims=True) / self.totals.sum()
        scores = weights * np.log(weights / overall)  # each term's part of the KL divergence
        names = list(self.fixed_names)
        for term_ids in select_top_terms(scores)[len(names) :]:
            words: list[str] = []
            parts = []
            for term in (self.terms[term_id].split("_") for term_id in term_ids):
                if len(parts) < _NAME_TERMS and not any(word[:5] in words for word in term):
                    words += [word[:5] for word in term]
                    parts.append(" ".join(term))
            names.append(" / ".join(parts))
        return names

    def to_topic_rows(self) -> pd.DataFrame:
        rows = {
            "name": self.names,
            "topic": range(self.k),
            "pseudo_count": self.totals,
            "top_terms": [
                [self.terms[term] for term in top] for top in select_top_terms(self.topics)
            ],
        }
        attributes = ("scope", "model_id", "k", "alpha", "beta")
        return pd.DataFrame(rows).assign(**{name: getattr(self, name) for name in attributes})

    def to_term_rows(self) -> pd.DataFrame:
        rows = {
            "topic": np.repeat(np.arange(self.k), len(self.terms)),
            "term": self.terms * self.k,
            "weight": (self.topics / self.totals).T.ravel(),
        }
        return pd.DataFrame(rows).assign(model_id=self.model_id)

    def to_gensim(self) -> Any:
        require_extra("gensim", "a gensim model")
        from gensim.corpora import Dictionary
        from gensim.models import LdaModel

        dictionary = Dictionary()
        dictionary.token2id = {term: term_id for term_id, term in enumerate(self.terms)}
        model = LdaModel(id2word=dictionary, num_topics=self.k, alpha=self.alpha, eta=self.beta)
        model.state.sstats = self.topics.T - np.float32(self.beta)
        model.sync_state()
        return model

    def to_mllib(self, spark: SparkSession) -> Any:
        return create_lda_model(spark, f"LDA_{self.model_id}", self.topics, self.alpha, self.beta)


def infer_document_topics(
    models: list[TopicModel], weights: TermWeights | None, dtm: pa.RecordBatch
) -> Iterator[Columns]:
    """Yield the rows of `document_topics` for the rows of `dtm` that have a term and a model."""
    by_scope = {model.scope: model for model in models}
    for scope, batch in split_by_value([drop_empty_rows(dtm)], "scope"):
        if model := by_scope.get(scope):
            counts = weigh_counts(weights, batch["doc_id"], to_count_matrix(batch))
            shares = infer_topic_shares(counts, model.topics, model.alpha)
            document, topic = np.indices(shares.shape, np.int32).reshape(2, -1)
            yield {
                "model_id": pa.repeat(model.model_id, shares.size),
                "doc_id": batch["doc_id"].take(document),
                "topic": topic,
                "share": shares.ravel(),
            }
