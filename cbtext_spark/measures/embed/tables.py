"""Tables of the `embed` command."""

from cbtext_spark.ingest.tables import DOC_ID
from cbtext_spark.measures.tables import MODEL
from cbtext_spark.warehouse.schema import define_table

DOCUMENT_VECTORS = define_table(
    "document_vectors",
    "Each document's embedding.",
    "model doc_id",
    MODEL,
    DOC_ID,
    ("vector", "array<float>", "Of length 1, or all zero for a document with no known term."),
)
WORD_VECTORS = define_table(
    "word_vectors",
    "The terms' vectors of each model trained on the corpus.",
    "model term",
    MODEL,
    ("term", "string", "As in `tokens`."),
    ("count", "bigint", "Occurrences in training."),
    ("vector", "array<float>", "For doc2vec, the term's output weights."),
)
