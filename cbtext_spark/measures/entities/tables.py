"""Tables of the `entities` command."""

from cbtext_spark.ingest.tables import BANK, DOC_ID
from cbtext_spark.measures.tables import SPAN, YEAR
from cbtext_spark.warehouse.schema import define_table

_TYPE = (
    "type",
    "string",
    "person, organization, place, date, amount or percentage; with spaCy also group, facility, "
    "event, law, product, work or language.",
)
_NAME = ("name", "string", "The entity's one name, with aliases merged.")

ENTITIES = define_table(
    "entities",
    "Each mention of a person, organization, place, date, amount or percentage.",
    "doc_id start type",
    DOC_ID,
    *SPAN,
    _TYPE,
    ("text", "string", "As written."),
    _NAME,
)
DOCUMENT_SPEAKERS = define_table(
    "document_speakers",
    "For each document searched for entities, who spoke and in what capacity.",
    "doc_id",
    DOC_ID,
    ("speaker", "string", "From the source, else from the heading."),
    ("role", "string", "Such as Deputy Governor; null where the heading gives none."),
    ("affiliation", "string", "The body in which the heading gives that role."),
)
ENTITY_COUNTS = define_table(
    "entity_counts",
    "Who mentions whom: people, organizations and places by bank and year.",
    "bank year type name",
    BANK,
    YEAR,
    _TYPE,
    _NAME,
    ("mentions", "bigint", "Occurrences."),
    ("documents", "bigint", "Documents that hold one."),
)
