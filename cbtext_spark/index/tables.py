"""Tables of the `index` stage."""

from cbtext_spark.ingest.tables import BANK, DOC_ID
from cbtext_spark.warehouse.schema import define_table

_MONTH = ("month", "date", "The month's first day.")
_SERIES = ("series", "string", "`CBSIw`, or a label.")
_LABEL = ("label", "string", "By `labels.rule`, or NO_TOPIC for a document without topics.")
_VINTAGE = ("vintage", "int", "From 1: one for each command that changed the index.")
_MEAN = (
    ("value", "double", "Mean net score; null where no document was scored."),
    ("documents", "int", "Scored documents."),
    ("weight", "double", "The series' share of the bank's scored documents in the period."),
    ("std_error", "double", "Of the mean; null under two documents."),
)
_SOURCE = (
    ("measure", "string", "Always `tone`: a net score. `cbtext series` gives the other measures."),
    ("lexicon", "string", "The lexicon or classifier behind the scores."),
)
_MONTHLY = (
    BANK,
    _MONTH,
    _SERIES,
    *_MEAN,
    ("filtered", "double", "The one-sided Kalman signal; null for a series under six months."),
    ("filtered_error", "double", "Its standard error."),
    ("model_id", "string", "The topic model behind the bank's labels."),
    *_SOURCE,
)

INDEX_DOCUMENTS = define_table(
    "index_documents",
    "Each document as the index sees it.",
    "doc_id",
    DOC_ID,
    BANK,
    _MONTH,
    _LABEL,
    ("share", "double", "The summed share of that label's topics."),
    ("net_score", "double", "By the lexicon that drives the index."),
    ("model_id", "string", "The topic model behind the label."),
)
SENTIMENT_INDEX = define_table(
    "sentiment_index",
    "The monthly index and its sub-indices, from each bank's first month to its last.",
    "bank month series",
    *_MONTHLY,
)
INDEX_VINTAGES = define_table(
    "index_vintages",
    "`sentiment_index` each time that it changed.",
    "vintage bank month series",
    _VINTAGE,
    *_MONTHLY,
    ("reason", "string", "The command that made the vintage, `refit` or `upgrade`."),
)
INDEX_REVISIONS = define_table(
    "index_revisions",
    "The documents through which a vintage changed a month that was already published.",
    "vintage doc_id bank",
    _VINTAGE,
    BANK,
    _MONTH,
    DOC_ID,
    ("change", "string", "added, removed, rescored or relabelled."),
    ("value_before", "double", "The month's CBSIw in the vintage before."),
    ("value_after", "double", "The month's CBSIw in this vintage."),
)
INDEX_PERIODS = define_table(
    "index_periods",
    "The index by quarter and by year: means over the period's documents.",
    "bank frequency period series",
    BANK,
    ("frequency", "string", "quarter or year."),
    ("period", "date", "The period's first day."),
    _SERIES,
    *_MEAN,
    ("label_share", "double", "The series' share of all the bank's documents, scored or not."),
    *_SOURCE,
)
INDEX_CHANGES = define_table(
    "index_changes",
    "For each month with a value: the fixed-weight index, and what moved CBSIw.",
    "bank month",
    BANK,
    _MONTH,
    ("value", "double", "CBSIw."),
    ("fixed_weight", "double", "The month's sub-indices under the bank's long-run label shares."),
    ("change", "double", "In CBSIw since the last month with a value; tone + mix."),
    ("tone", "double", "The part from changed sub-indices."),
    ("mix", "double", "The part from changed label shares."),
)
INDEX_SERIES = define_table(
    "index_series",
    "Each monthly series: its summary statistics, and the parameters that `update` keeps frozen.",
    "bank series",
    BANK,
    _SERIES,
    ("months", "int", "Months with a value."),
    ("mean", "double", "Of the monthly values."),
    ("sd", "double", "Of the monthly values."),
    ("min", "double", "Of the monthly values."),
    ("max", "double", "Of the monthly values."),
    ("correlation", "double", "Pearson's, with CBSIw."),
    ("fixed_weight", "double", "The series' share of the bank's scored documents at the last fit."),
    ("level_variance", "double", "Kalman: of the level's monthly step."),
    ("document_variance", "double", "Kalman: of one document's score around the level."),
)
