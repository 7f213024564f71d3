"""Tables of the `ingest` stage."""

from cbtext_spark.warehouse.schema import define_table

DOC_ID = ("doc_id", "string", "Hash of the document's bank, date and text when it was first read.")
BANK = ("bank", "string", "The bank's canonical name.")
_SOURCE = ("source", "string", "The input file; `!` comes before a member of an archive.")
_ROW = ("row", "bigint", "Which record of the source, from 1, without headers and empty rows.")
_SOURCE_BANK = ("source_bank", "string", "The bank's name before aliases were applied.")
_TEXT_HASH = ("text_hash", "string", "Hash of the text as read.")

DOCUMENTS = define_table(
    "documents",
    "Each speech, statement or set of minutes, once.",
    "doc_id",
    DOC_ID,
    BANK,
    ("date", "date", "The local day of delivery or publication."),
    ("speaker", "string", "Without offices; `series` and `export dataset` unify it."),
    ("title", "string", "As the source gives it."),
    ("kind", "string", "Such as speech, statement, minutes or press_conference."),
    _SOURCE,
    _ROW,
    ("source_id", "string", "The source's own id for the record."),
    ("text", "string", "The text as read."),
    ("clean_text", "string", "The text that later stages read, and that offsets refer to."),
    _SOURCE_BANK,
    ("user_columns", "string", "JSON: the input's other columns. Reading commands expand it."),
    ("turns", "string", "JSON: a transcript's turns, with start, end, speaker and section."),
)
MERGED_DOCUMENTS = define_table(
    "merged_documents",
    "Duplicates under a bank alias, which return to `documents` if the alias is withdrawn.",
    "doc_id",
    *DOCUMENTS.columns,
    ("kept_doc_id", "string", "The document of the other bank that it duplicates."),
)
REJECTIONS = define_table(
    "rejections",
    "Each input record that is not in `documents`.",
    "source row",
    _SOURCE,
    _ROW,
    ("cause", "string", "A short name for the kind of reason."),
    ("reason", "string", "The explanation, with the fix where there is one."),
    ("kept_doc_id", "string", "For a duplicate, the document that was kept."),
    ("date", "date", "The record's date, if it was determined."),
    _TEXT_HASH,
)
REMOVED_DOCUMENTS = define_table(
    "removed_documents",
    "Removed and superseded documents and their duplicates, which are rejected if read again.",
    "doc_id date text_hash",
    DOC_ID,
    _SOURCE_BANK,
    ("date", "date", "The date of the document, or of its duplicate."),
    _TEXT_HASH,
    ("cause", "string", "removed or superseded."),
)
SOURCES = define_table(
    "sources",
    "Each input file that was read, with the settings that it is read with again.",
    "source",
    ("source", "string", "The file's absolute path or URI."),
    ("size", "bigint", "Its size in bytes, when it was last read."),
    ("modified", "bigint", "Its modification time then, as the file system reports it."),
    ("settings", "string", "JSON: the settings of `input` that determine how it is read."),
)
