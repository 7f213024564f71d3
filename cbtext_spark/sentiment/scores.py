"""Net scores of documents."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from cbtext_spark.spark.arrow import Columns
from cbtext_spark.text.matcher import Lexicon
from cbtext_spark.text.words import WordSequence


def score_documents(
    doc_ids: pa.StringArray, words: WordSequence, lexicons: list[Lexicon], min_hits: int
) -> Iterator[Columns]:
    """Yield the rows of `document_sentiment` for each lexicon."""
    for lexicon in lexicons:
        hits = lexicon.find_hits(words)
        documents = words.get_document_indices(hits.position)
        hit_weights = hits.effective_weight
        positive, negative, net = (
            np.bincount(documents, weights, len(doc_ids))
            for weights in (hit_weights > 0, hit_weights < 0, hit_weights)
        )
        denominators = lexicon.compute_denominators(words, hits, words.documents.lengths)
        too_few = (denominators == 0) | lexicon.is_two_sided & (positive + negative < min_hits)
        yield {
            "doc_id": doc_ids,
            "lexicon": pa.repeat(lexicon.name, len(doc_ids)),
            "positive": positive.astype(np.int32),
            "negative": negative.astype(np.int32),
            "net_score": pa.array(net / np.where(too_few, 1, denominators), mask=too_few),
        }
