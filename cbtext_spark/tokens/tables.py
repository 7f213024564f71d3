"""Tables of the `tokenize` stage."""

from cbtext_spark.ingest.tables import BANK, DOC_ID
from cbtext_spark.warehouse.schema import define_table

TERM = ("term", "string", "A lemma or stem; the words of a phrase are joined by `_`.")

TOKENS = define_table(
    "tokens",
    "Each document's terms.",
    "doc_id",
    DOC_ID,
    BANK,
    ("tokens", "array<string>", "Terms in order: the text that coherence is counted on."),
)
PHRASES = define_table(
    "phrases",
    "The collocations that are joined in `tokens`.",
    "round first second",
    ("round", "int", "1 joins words; 2 joins the result again, up to three words."),
    ("first", "string", "The left part."),
    ("second", "string", "The right part."),
    ("count", "bigint", "Times the parts are neighbours."),
    ("npmi", "double", "Normalized pointwise mutual information."),
)
NAMES = define_table(
    "names",
    "The people's names that are stop words.",
    "name",
    ("name", "string", "One word of a name, in lower case."),
)
