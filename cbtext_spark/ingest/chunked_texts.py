"""The documents' texts with their chunks, which are split once for all stages of a command."""

from contextlib import ExitStack
from typing import NamedTuple

import pyarrow as pa
from pyspark import RDD

from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.spark.batches import cache_rdd
from cbtext_spark.text.chunks import DictionaryEncoded, split_chunks
from cbtext_spark.text.turns import TEXT_COLUMNS, select_sections
from cbtext_spark.text.words import WordSequence


class ChunkedTexts(NamedTuple):
    rows: pa.RecordBatch  # doc_id, bank, kind, speaker, clean_text and turns
    chunks: DictionaryEncoded  # of the bank's own words

    @classmethod
    def from_rows(cls, rows: pa.RecordBatch) -> ChunkedTexts:
        return cls(rows, split_chunks(select_sections(rows)))

    def split_words(self) -> WordSequence:
        return WordSequence(self.rows["clean_text"], self.chunks)


def scan_chunked_texts(context: RunContext, batch: DocumentBatch) -> RDD[ChunkedTexts]:
    """Return the texts of `batch`. They stay cached until a stage asks for other documents."""
    key = context.manifest.corpus_id, batch.doc_ids
    cached_key, texts, cache = context.cache.get("texts", (None, None, ExitStack()))
    if cached_key != key:
        cache.close()
        rows = batch.scan_table(DOCUMENTS, "doc_id", "bank", "kind", "speaker", *TEXT_COLUMNS)
        cache = context.resources.enter_context(ExitStack())
        texts = cache.enter_context(cache_rdd(rows.map(ChunkedTexts.from_rows)))
        context.cache["texts"] = key, texts, cache
    return texts
