"""Tables of topic models."""

from dataclasses import replace

from cbtext_spark.dtm.tables import SCOPE
from cbtext_spark.ingest.tables import DOC_ID
from cbtext_spark.tokens.tables import TERM
from cbtext_spark.warehouse.schema import define_table

HEADLINE = "CBSIw"  # the series over all labels
NO_TOPIC = "NO_TOPIC"  # the label of a document without topic shares

MODEL_ID = ("model_id", "string", "Hash of the DTM, scope, engine, K, alpha, beta and seed.")
TOPIC = ("topic", "int", "From 0: any keyword topics, and then the largest first.")
_CELL = (
    ("k", "int", "Number of topics."),
    ("alpha", "double", "Document-topic prior."),
    ("beta", "double", "Topic-word prior."),
)

GRID = define_table(
    "grid",
    "One fitted and scored model for each cell of the grid.",
    "model_id",
    SCOPE,
    MODEL_ID,
    ("engine", "string", "mllib or fanout."),
    *_CELL,
    ("seed", "int", "The fit's random seed."),
    ("c_v", "double", "Exact c_v: top 20 terms, windows of 110."),
    ("npmi", "double", "Mean NPMI of the top 20 terms, windows of 10."),
    ("diversity", "double", "Share of all top terms that are distinct."),
    ("perplexity", "double", "By document completion on held-out documents; null without any."),
    ("fit_seconds", "double", "Wall time of this fit alone."),
    ("top_terms", "array<array<string>>", "The 20 heaviest terms of each topic."),
    ("selected", "boolean", "The one model of its scope that later stages use."),
)
GRID_RESERVE = replace(
    GRID,
    name="grid_reserve",
    comment="Fits outside the grid: other seeds of its leading cells, and cells of earlier grids.",
)
GRID_NOISE = define_table(
    "grid_noise",
    "How the leading cells vary between seeds.",
    "scope k alpha beta",
    SCOPE,
    *_CELL,
    ("seeds", "int", "Seeds fitted."),
    ("c_v_mean", "double", "Mean c_v over the seeds."),
    ("c_v_sd", "double", "Its sample standard deviation."),
    ("topic_match", "double", "Share of top terms in common between two seeds' paired topics."),
)
TOPICS = define_table(
    "topics",
    "The selected models' topics. With `topic_terms`, this is the saved model.",
    "model_id topic",
    SCOPE,
    MODEL_ID,
    TOPIC,
    *_CELL,
    ("pseudo_count", "double", "The topic's total; times a weight, it is the Dirichlet parameter."),
    ("top_terms", "array<string>", "The 20 heaviest terms."),
    ("name", "string", "Its three most distinctive terms, or your name for a keyword topic."),
    ("stability", "double", "Share of its top terms that other seeds' models have in one topic."),
)
TERM_WEIGHTS = define_table(
    "term_weights",
    "The factors below 1 by which a pooled model discounts each bank's house style.",
    "bank term",
    ("bank", "string", "A bank, or the Federal Reserve System."),
    TERM,
    ("weight", "float", "Multiplies the bank's counts in `dtm`, for the fit and for topic shares."),
)
TOPIC_TERMS = define_table(
    "topic_terms",
    "Every vocabulary term's weight in each topic of the selected models.",
    "model_id topic term",
    MODEL_ID,
    TOPIC,
    TERM,
    ("weight", "double", "Sums to 1 in a topic."),
)
DOCUMENT_TOPICS = define_table(
    "document_topics",
    "Topic shares of each document that has a known term.",
    "model_id doc_id topic",
    MODEL_ID,
    DOC_ID,
    TOPIC,
    ("share", "double", "Sums to 1 in a document."),
)
DOCUMENT_SEEDS = define_table(
    "document_seeds",
    "Each label's seed terms in each document's unpruned words.",
    "doc_id label",
    DOC_ID,
    ("label", "string", "A label with a seed term in the document."),
    ("rate", "double", "The weight of its seed terms in 100 words."),
    ("share", "double", "Its part of the document's rates; sums to 1."),
)
TOPIC_LABELS = define_table(
    "topic_labels",
    "Each topic's label.",
    "model_id topic",
    MODEL_ID,
    TOPIC,
    ("label", "string", "Topics with one label make one sub-index."),
    ("origin", "string", "seeds, user, or carried from the user's label of a like topic."),
    ("doubtful", "boolean", "No topic that the user labelled is clearly this one."),
    ("suggested", "string", "The label that its terms and typical documents give."),
    (
        "match",
        "double",
        "The topic's weight on the suggested or best label's seeds, times their weights.",
    ),
)
LABEL_SUMMARY = define_table(
    "label_summary",
    "Each label's topics and top terms.",
    "scope label",
    SCOPE,
    ("label", "string", "The label."),
    ("topics", "int", "Topics that have it."),
    ("top_terms", "array<string>", "The ten heaviest terms of those topics together."),
    ("weights", "array<double>", "Their probabilities."),
)
