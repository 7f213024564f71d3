"""The table of the `sentiment` stage."""

from cbtext_spark.ingest.tables import DOC_ID
from cbtext_spark.warehouse.schema import define_table

MAIN_LEXICON = "loughran_mcdonald"

DOCUMENT_SENTIMENT = define_table(
    "document_sentiment",
    "Each document's lexicon hits and net score.",
    "doc_id lexicon",
    DOC_ID,
    ("lexicon", "string", "The word list."),
    ("positive", "int", "Positive hits, after negation and masks."),
    ("negative", "int", "Negative hits, after negation and masks."),
    (
        "net_score",
        "double",
        "(positive - negative) / (positive + negative), by weight; null on few hits. "
        "For a list with one side, hits in 100 words.",
    ),
)
