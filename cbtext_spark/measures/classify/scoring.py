"""Sentence classification in Spark, and document scores from the classes."""

from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import RDD

from cbtext_spark.spark.arrow import Columns
from cbtext_spark.spark.batches import hash_doc_ids, sum_by_key


def predict_classes(model: Any, sentences: pa.StringArray) -> Columns:
    probabilities = model.predict_probabilities(sentences)
    return {
        "label": pa.array(model.labels).take(probabilities.argmax(axis=1)),
        "probability": probabilities.max(axis=1),
    }


def aggregate_classes(sentences: RDD[pa.Table], polar_classes: list[str]) -> RDD[pa.Table]:
    """Return the rows of `document_classes`, without `model`."""

    def count_classes(rows: pa.Table) -> pa.Table:
        counts = {"doc_id": rows["doc_id"], "sentences": pa.repeat(1, len(rows))}
        for index, side in enumerate(["positive", "negative"]):
            classes = pa.array(polar_classes[index : index + 1], pa.string())
            counts[side] = pc.is_in(rows["label"], classes).cast(pa.int64())
        return pa.table(counts)

    def add_net_score(rows: pa.Table) -> pa.Table:
        net_counts = pc.subtract(rows["positive"], rows["negative"]).cast(pa.float64())
        scores = pc.divide(net_counts, rows["sentences"]) if polar_classes else pa.nulls(len(rows))
        return rows.append_column("net_score", scores)

    return sum_by_key(sentences.map(count_classes), ["doc_id"], hash_doc_ids).map(add_net_score)
