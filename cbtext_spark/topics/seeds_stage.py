"""The `seeds` stage: documents -> document_seeds. `index` runs it if `labels.rule` needs it."""

from functools import partial

import numpy as np
import pyarrow as pa

from cbtext_spark.config.loading import fingerprint_settings
from cbtext_spark.ingest.chunked_texts import ChunkedTexts, scan_chunked_texts
from cbtext_spark.ingest.stage import INGEST_STAGE
from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.runner.stage import EmptySummary, Stage, TableRows
from cbtext_spark.spark.arrow import Columns
from cbtext_spark.topics.seeds import SEED_FILES, SeedMatcher
from cbtext_spark.topics.tables import DOCUMENT_SEEDS


class SeedsStage(Stage[EmptySummary]):
    name = "seeds"
    command = "index --set labels.rule=documents"
    word_lists = (SEED_FILES["documents"],)
    dependencies = (INGEST_STAGE,)
    document_tables = (DOCUMENT_SEEDS,)

    def fingerprint_settings(self, context: RunContext) -> object:
        return fingerprint_settings(context.settings.labels, exclude=["min_match"])

    def transform(self, context: RunContext, batch: DocumentBatch) -> TableRows:
        matcher = SeedMatcher.from_settings(context.settings.labels)

        texts = scan_chunked_texts(context, batch)
        yield DOCUMENT_SEEDS, texts.map(partial(match_seeds, matcher))


def match_seeds(matcher: SeedMatcher, texts: ChunkedTexts) -> Columns:
    """Return the rows of `document_seeds`."""
    rates = matcher.compute_rates(texts.split_words())
    rows, labels = np.nonzero(rates)
    return {
        "doc_id": texts.rows["doc_id"].take(rows),
        "label": pa.array(matcher.labels, pa.string()).take(labels),
        "rate": rates[rows, labels],
        "share": rates[rows, labels] / rates.sum(axis=1)[rows],
    }


SEEDS_STAGE = SeedsStage()
