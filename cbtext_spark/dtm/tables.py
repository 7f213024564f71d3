"""Tables of the `dtm` stage."""

from cbtext_spark.ingest.tables import DOC_ID
from cbtext_spark.tokens.tables import TERM
from cbtext_spark.warehouse.schema import define_table

POOLED = "all"  # the scope of a model over all banks
SCOPE = ("scope", "string", "A bank's name, or `all` for a pooled model.")
_DOC_FREQ = ("doc_freq", "bigint", "Documents that hold the term.")

VOCABULARY = define_table(
    "vocabulary",
    "The terms that each scope's models know.",
    "scope term_id",
    SCOPE,
    ("term_id", "int", "Rank by total count, ties by term; from 0."),
    TERM,
    _DOC_FREQ,
    ("total_count", "bigint", "Occurrences in the DTM."),
    ("idf", "double", "ln((documents + 1) / (doc_freq + 1))."),
)
PRUNING_TERMS = define_table(
    "pruning_terms",
    "With median TF-IDF pruning, the terms found in several documents before pruning.",
    "scope term",
    SCOPE,
    TERM,
    _DOC_FREQ,
)
DTM = define_table(
    "dtm",
    "The document-term matrix, one sparse row for each document.",
    "scope doc_id",
    SCOPE,
    DOC_ID,
    ("held_out", "boolean", "Kept from training: by a hash of doc_id, or added by `update`."),
    ("length", "int", "The document's tokens, in the vocabulary or not, after median pruning."),
    ("term_ids", "array<int>", "Ascending ids in `vocabulary`."),
    ("counts", "array<int>", "Occurrences of each term."),
    ("tfidf", "array<double>", "counts x idf."),
)
