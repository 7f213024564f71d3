"""Tables of the `sentences` stage."""

from cbtext_spark.ingest.tables import DOC_ID
from cbtext_spark.measures.tables import SPAN
from cbtext_spark.warehouse.schema import define_table

SENTENCES = define_table(
    "sentences",
    "Each sentence's themes, tone hits and stance.",
    "doc_id sentence_index",
    DOC_ID,
    ("sentence_index", "int", "From 0, in the document's order."),
    *SPAN,
    ("speaker", "string", "The turn's speaker in a transcript, and otherwise the document's."),
    ("section", "string", "prepared, question or answer. A question counts in no measure."),
    ("themes", "array<string>", "The themes whose words it has."),
    ("positive", "int", "Positive Loughran-McDonald hits, after negation and masks."),
    ("negative", "int", "Negative hits, likewise."),
    ("stance", "int", "1 hawkish, -1 dovish, 0 neither."),
    ("stance_confidence", "float", "The probability of that class; null under the rules."),
    ("stance_words", "string", "Under the rules, the words that decided it, each with its sign."),
    ("forward_looking", "boolean", "It speaks of the future."),
    ("uncertain", "boolean", "It expresses uncertainty."),
)
DOCUMENT_THEMES = define_table(
    "document_themes",
    "Each document's measures within each theme. A measure of no sentences is null.",
    "doc_id theme",
    DOC_ID,
    ("theme", "string", "The theme, or `all` for the whole document."),
    ("sentences", "int", "Sentences that have the theme."),
    ("attention", "double", "Their share of the document's sentences."),
    ("tone", "double", "(positive - negative) / (positive + negative) in them; null on no hits."),
    ("stance", "double", "Their mean stance."),
    ("forward_looking", "double", "The share of them that is forward-looking."),
    ("uncertainty", "double", "The share of them that is uncertain."),
    (
        "decision",
        "int",
        "In `all`: 1, 0 or -1 if it announces a rise, hold or cut of the policy rate.",
    ),
)
