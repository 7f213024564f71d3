"""Documents for the tokenizer's tests, and their tokens."""

import pandas as pd
import pyarrow as pa

from cbtext_spark.config.settings import TokenSettings
from cbtext_spark.ingest.chunked_texts import ChunkedTexts
from cbtext_spark.spark.batches import collect_arrow, to_batches
from cbtext_spark.tokens.tokenizer import tokenize_documents, tokenize_locally


def build_documents(spark, texts, bank="A", speaker=None):
    rows = pd.DataFrame(
        {
            "doc_id": [f"{n:04}" for n in range(len(texts))],
            "bank": bank,
            "speaker": speaker,
            "clean_text": texts,
        }
    )
    return spark.createDataFrame(
        rows, "doc_id string, bank string, speaker string, clean_text string"
    )


def collect_tokens(documents, **settings):
    """Return the tokens and the state, after checking that the local tokenizer agrees."""
    rows = collect_arrow(documents)
    settings = TokenSettings(**settings)
    speakers = rows["speaker"].drop_null().to_pylist()
    arguments = (
        documents.sparkSession,
        to_batches(documents, 7).map(ChunkedTexts.from_rows),
        settings,
        None,
        speakers,
    )
    with tokenize_documents(*arguments) as (batches, state):
        tokens = pa.Table.from_batches(batches.collect()).sort_by("doc_id")["tokens"].to_pylist()
    assert (
        tokenize_locally(ChunkedTexts.from_rows(rows.to_batches()[0]), settings, state)[
            "tokens"
        ].to_pylist()
        == tokens
    )
    return tokens, state
