"""The `sentiment` stage: documents -> document_sentiment."""

from collections.abc import Iterator

from cbtext_spark.config.loading import fingerprint_settings
from cbtext_spark.ingest.chunked_texts import ChunkedTexts, scan_chunked_texts
from cbtext_spark.ingest.stage import INGEST_STAGE
from cbtext_spark.runner.context import DocumentBatch, RunContext
from cbtext_spark.runner.stage import EmptySummary, Stage, TableRows
from cbtext_spark.sentiment.lexicons import load_lexicons
from cbtext_spark.sentiment.scores import score_documents
from cbtext_spark.sentiment.tables import DOCUMENT_SENTIMENT
from cbtext_spark.spark.arrow import Columns


class SentimentStage(Stage[EmptySummary]):
    name = "sentiment"
    word_lists = ("masks.txt",)
    dependencies = (INGEST_STAGE,)
    document_tables = (DOCUMENT_SENTIMENT,)

    def fingerprint_settings(self, context: RunContext) -> object:
        return fingerprint_settings(context.settings.sentiment)

    def transform(self, context: RunContext, batch: DocumentBatch) -> TableRows:
        settings = context.settings.sentiment
        lexicons = load_lexicons(settings)

        def score_batch(texts: ChunkedTexts) -> Iterator[Columns]:
            return score_documents(
                texts.rows["doc_id"], texts.split_words(), lexicons, settings.min_hits
            )

        yield DOCUMENT_SENTIMENT, scan_chunked_texts(context, batch).flatMap(score_batch)


SENTIMENT_STAGE = SentimentStage()
