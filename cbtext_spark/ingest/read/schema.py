"""The schema of a raw record: one input row or file, before parsing."""

from typing import Any

type Record = dict[str, Any]

# Text columns, each as the source has it or null.
SOURCE_FIELDS = (
    "id",
    "date",
    "bank",
    "country",
    "speaker",
    "title",
    "kind",
    "description",
    "url",
    "text",
)
RAW_RECORD_COLUMNS = {
    "source": "string",
    "row": "bigint",
    **dict.fromkeys(SOURCE_FIELDS, "string"),
    "user_columns": "string",  # a JSON object
    "date_column": "string",  # the table that gave the date: day or month first is decided for each
    "layout": "string",  # "ecb" for the ECB's download; else the name of the text column
    "content": "binary",  # a document file, not yet converted
    "suffix": "string",
    "cause": "string",  # set for a record that is already rejected
    "reason": "string",
}
DATAFRAME_SOURCE = "dataframe"
