"""Tables of the `similar` command."""

from cbtext_spark.ingest.tables import DOC_ID
from cbtext_spark.warehouse.schema import define_table

DOCUMENT_SIMILARITY = define_table(
    "document_similarity",
    "Each document against the same bank's previous one of the same kind.",
    "doc_id",
    DOC_ID,
    ("previous_doc_id", "string", "Null for the first."),
    ("cosine", "double", "Of the two documents' term counts."),
    ("jaccard", "double", "Terms in both, over terms in either."),
)
