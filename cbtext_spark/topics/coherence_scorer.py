"""Coherence of many models from one pass over the tokens."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyspark import StorageLevel

from cbtext_spark.spark.batches import Batches
from cbtext_spark.text.chunks import DictionaryEncoded, StringIndex
from cbtext_spark.text.ragged import Ragged
from cbtext_spark.topics import coherence, windows

TopTerms = NDArray[np.int32]
MAX_TRACKED_TERMS = 5_000  # terms in a pass; each task holds two square matrices of them, 200 MB


class CoherenceScorer:
    """Scores models on tokens that are cached on the executors as term ids."""

    def __init__(self, tokens: Batches, terms: Sequence[str]) -> None:
        self._context = tokens.context
        self._term_count = len(terms)
        lookup = StringIndex(pa.array(terms, pa.string()))

        def encode_tokens(batch: pa.RecordBatch) -> Ragged:
            distinct, rows = DictionaryEncoded.from_lists(batch["tokens"])
            return Ragged(lookup.get_indices(distinct)[rows.values], rows.offsets)

        self._texts = tokens.map(encode_tokens).persist(StorageLevel.DISK_ONLY)

    def close(self) -> None:
        self._texts.unpersist()

    def score_models(self, models: Sequence[TopTerms]) -> list[dict[str, float]]:
        return [scores for group in _group_models(models) for scores in self._score_group(group)]

    def _score_group(self, models: list[TopTerms]) -> Iterator[dict[str, float]]:
        tracked = np.unique(np.concatenate(models))
        slot_by_term = np.full(
            self._term_count + 1, -1, np.int32
        )  # the last is for unknown terms, id -1
        slot_by_term[tracked] = np.arange(len(tracked))
        size = len(tracked)
        is_needed = np.zeros((size, size), bool)
        for model in models:
            is_needed[slot_by_term[model][:, :, None], slot_by_term[model][:, None, :]] = True
        first, second = (side.astype(np.int32) for side in np.nonzero(np.triu(is_needed)))
        broadcast = self._context.broadcast((slot_by_term, first, second))

        def count_partition(texts: Iterable[Ragged]) -> Iterator[NDArray[np.int64]]:
            slots, a, b = broadcast.value
            sizes = (coherence.CV_WINDOW, coherence.NPMI_WINDOW)
            joints = np.zeros((2, size, size), np.int32)
            counts = np.zeros((2, len(a) + 1), np.int64)  # the last column counts all windows
            for text in texts:
                for n, window in enumerate(sizes):
                    counts[n, -1] += windows.count_windows(*text, slots, window, joints[n])
            counts[:, :-1] = joints[:, a, b] + joints[:, b, a] * (a != b)
            yield counts

        texts = self._texts.coalesce(self._context.defaultParallelism)
        counts = texts.mapPartitions(count_partition).treeReduce(np.add)
        broadcast.destroy()
        pair_indices = np.zeros((size, size), np.int32)
        pair_indices[first, second] = pair_indices[second, first] = np.arange(len(first))
        c_v_probabilities, npmi_probabilities = counts[:, :-1] / counts[:, -1:]
        for model in models:
            pairs = pair_indices[slot_by_term[model][:, :, None], slot_by_term[model][:, None, :]]
            yield {
                "c_v": coherence.compute_c_v(c_v_probabilities[pairs]),
                "npmi": coherence.compute_mean_npmi(npmi_probabilities[pairs]),
                "diversity": coherence.compute_diversity(model),
            }


def _group_models(models: Sequence[TopTerms]) -> Iterator[list[TopTerms]]:
    group: list[TopTerms] = []
    tracked: set[int] = set()
    for model in models:
        model_terms = set(model.ravel().tolist())
        if group and len(tracked) + len(model_terms - tracked) > MAX_TRACKED_TERMS:
            yield group
            group = []
            tracked = set()
        group.append(model)
        tracked |= model_terms
    if group:
        yield group
