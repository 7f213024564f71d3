"""The words and sentences behind documents' scores."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from cbtext_spark.spark.arrow import Columns
from cbtext_spark.text.matcher import Hits, Lexicon
from cbtext_spark.text.words import WordSequence

HIT_COLUMNS = {
    "doc_id": "string",
    "position": "bigint",
    "word": "string",
    "status": "string",
    "weight": "double",  # in the document's score
    "sentence": "string",
}


def list_hits(
    doc_ids: pa.StringArray, words: WordSequence, lexicon: Lexicon, sentences: NDArray | None = None
) -> Columns:
    """Return `HIT_COLUMNS` for each hit, or for those in `sentences`, which then make the score."""
    hits = lexicon.find_hits(words)
    word_counts = words.documents.lengths
    if sentences is not None:
        is_selected = np.isin(words.sentence, sentences)
        hits = Hits._make(column[is_selected[hits.position]] for column in hits)
        word_counts = words.documents.sum_rows(is_selected)
    documents = words.get_document_indices(hits.position)
    denominators = lexicon.compute_denominators(words, hits, word_counts)[documents]
    return {
        "doc_id": doc_ids.take(documents),
        "position": hits.position - words.documents.offsets[documents],
        "word": words.decode_phrases(hits.position, hits.length),
        "status": np.select([hits.masked, hits.negated], ["masked", "negated"], "counted"),
        "weight": hits.effective_weight / np.where(denominators, denominators, 1),
        "sentence": [words.get_sentence_text(position) for position in hits.position],
    }
