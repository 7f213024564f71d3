"""The run log's table."""

from cbtext_spark.warehouse.schema import define_table

RUNS = define_table(
    "runs",
    "One row each time a stage did work.",
    "run_id stage",
    ("run_id", "string", "Shared by the stages of one command."),
    ("stage", "string", "The stage's name."),
    ("status", "string", "done or failed."),
    ("made_by", "string", "The id that the stage put on its rows."),
    ("made_from", "string", "JSON: the ids of the stages that it read."),
    ("settings", "string", "JSON: all settings in force."),
    ("rows_in", "bigint", "Records read."),
    ("rows_out", "bigint", "Rows of the stage's main table."),
    ("started", "timestamp", "When the stage began."),
    ("seconds", "double", "Wall time."),
    ("product_version", "string", "Of cbtext-spark."),
    ("format_version", "int", "Of the warehouse."),
    ("implementation", "string", "For tokenize, the annotator that ran: spark-nlp or built-in."),
)
