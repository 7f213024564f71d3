"""Tables of the `classify` command."""

from cbtext_spark.ingest.tables import DOC_ID
from cbtext_spark.measures.tables import MODEL, SPAN
from cbtext_spark.warehouse.schema import define_table

SENTENCE_CLASSES = define_table(
    "sentence_classes",
    "Each sentence's class.",
    "model doc_id start",
    MODEL,
    DOC_ID,
    *SPAN,
    ("label", "string", "The likeliest class."),
    ("probability", "double", "Its probability."),
)
DOCUMENT_CLASSES = define_table(
    "document_classes",
    "Each document's score from its sentences' classes.",
    "model doc_id",
    MODEL,
    DOC_ID,
    ("sentences", "int", "Sentences classified."),
    ("positive", "int", "Those in the model's positive class."),
    ("negative", "int", "Those in its negative class."),
    ("net_score", "double", "(positive - negative) / sentences; null without such classes."),
)
_SCORER = ("scorer", "string", "classifier, or a baseline: lexicon or textblob.")
CLASSIFIER_SCORES = define_table(
    "classifier_scores",
    "Each trained classifier and its baselines on the held-out rows.",
    "model scorer",
    MODEL,
    _SCORER,
    ("rows", "int", "Held-out rows."),
    ("accuracy", "double", "Share that is right."),
    ("precision", "double", "Mean over the classes, weighted by their size."),
    ("recall", "double", "Likewise."),
    ("f1", "double", "Likewise."),
    ("auc", "double", "Likewise, each class against the rest."),
)
CLASSIFIER_CONFUSION = define_table(
    "classifier_confusion",
    "Their confusion matrices.",
    "model scorer actual predicted",
    MODEL,
    _SCORER,
    ("actual", "string", "The row's label."),
    ("predicted", "string", "The scorer's."),
    ("rows", "int", "Held-out rows."),
)
