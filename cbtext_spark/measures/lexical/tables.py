"""Tables of the `measure` command."""

from cbtext_spark.ingest.tables import BANK, DOC_ID
from cbtext_spark.measures.tables import YEAR
from cbtext_spark.warehouse.schema import define_table

_TERM = ("term", "string", "Lemmas, with spaces between.")

DOCUMENT_MEASURES = define_table(
    "document_measures",
    "Each document's length, readability and TextBlob scores.",
    "doc_id",
    DOC_ID,
    ("words", "int", "Runs of characters between spaces that hold a letter or digit."),
    ("sentences", "int", "Those that hold a word."),
    ("flesch", "double", "Reading ease: higher is easier."),
    ("flesch_kincaid", "double", "School grade."),
    ("gunning_fog", "double", "School grade; words of three syllables or more are complex."),
    ("smog", "double", "School grade, scaled to 30 sentences."),
    ("lexical_diversity", "double", "Mean share of distinct words in windows of 100."),
    ("polarity", "double", "From -1 to 1, by TextBlob's word list and rules."),
    ("subjectivity", "double", "From 0 to 1, likewise."),
)
TERM_FREQUENCIES = define_table(
    "term_frequencies",
    "Words, and the bigrams and trigrams seen three times or more, by bank and year.",
    "bank year n term",
    BANK,
    YEAR,
    ("n", "int", "Words in the term. None begins or ends with a stop word."),
    _TERM,
    ("count", "bigint", "Occurrences."),
    ("per_million", "double", "For each million words of the bank's year."),
)
DISTINCTIVE_TERMS = define_table(
    "distinctive_terms",
    "The 30 words that most set a bank apart from the other banks, or a year from the other years.",
    "facet group rank",
    ("facet", "string", "bank or year."),
    ("group", "string", "The bank, or the year."),
    ("rank", "int", "From 1."),
    _TERM,
    ("count", "bigint", "Occurrences in the group."),
    ("keyness", "double", "The log-likelihood ratio G2, against all other groups."),
)
ZIPF = define_table(
    "zipf",
    "Terms' counts by rank, at ranks evenly spaced in logs, and the line fitted to those points.",
    "scope pruning rank",
    ("scope", "string", "A bank's name, or `all` for a pooled model."),
    ("pruning", "string", "before (all of `tokens`) or after (`vocabulary`)."),
    ("rank", "bigint", "From 1."),
    ("count", "bigint", "Occurrences of the term at that rank."),
    ("fitted", "double", "The count on the least-squares line in logs."),
    ("exponent", "double", "Minus the line's slope; Zipf's law says 1."),
    ("r_squared", "double", "Of the line."),
)
