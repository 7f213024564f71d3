"""Parsing of one raw record into a document or a rejection."""

import hashlib
import json
import re
from contextlib import suppress
from dataclasses import dataclass, field

from cbtext_spark.config.filters import ALL_DOCUMENTS, DocumentFilter
from cbtext_spark.ingest.parse.cleaning import clean_text, repair_encoding, simplify_whitespace
from cbtext_spark.ingest.parse.metadata import DEFAULT_BANK_ORIGIN, MetadataResolver
from cbtext_spark.ingest.parse.minhash import compute_sketch
from cbtext_spark.ingest.parse.transcripts import find_turns
from cbtext_spark.ingest.read.options import SourceOptions
from cbtext_spark.ingest.read.schema import SOURCE_FIELDS, Record
from cbtext_spark.ingest.read.user_columns import normalize_user_columns
from cbtext_spark.io.converters import convert_document
from cbtext_spark.io.limits import MAX_TEXT_CHARACTERS, UnreadableError, build_size_error
from cbtext_spark.text.banks import BankRegistry
from cbtext_spark.text.dates import DateError, Order, parse_date
from cbtext_spark.text.language import is_english, is_gibberish

_PATH_PARTS = 4  # the file and three directories; higher ones describe the machine
_EXCEL_CELL_CHARACTERS = 32_767
_MAX_FIELD_CHARACTERS = 5000
_SHEET_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods", ".csv")
_MISSING_VALUES = {"", "na", "n/a", "nan", "null", "none", "-", "#n/a", "unknown"}


def _hash_values(*values: object) -> str:
    return hashlib.sha256("\0".join(map(str, values)).encode()).hexdigest()[:16]


def find_text_defect(text: str, cleaned: str) -> UnreadableError | None:
    """Return why `text`, whose clean form is `cleaned`, cannot be measured; None if it can."""
    if not text.strip():
        return UnreadableError("empty", "its text is empty")
    if not any(map(str.isalpha, cleaned)):
        return UnreadableError("empty", "it has no words except menus and page headers")
    if is_english(cleaned):
        return None
    if is_gibberish(text):
        return UnreadableError("gibberish", "its text is gibberish")
    return UnreadableError("not_english", "it is not in English, the lexicon's language")


@dataclass(frozen=True)
class RecordParser:
    """Returns the columns of `documents` for a raw record, with `cause` if it is rejected."""

    options: SourceOptions
    banks: BankRegistry
    date_orders: dict[str, Order | None] = field(default_factory=dict)  # by table
    document_filter: DocumentFilter = ALL_DOCUMENTS
    splits_turns: bool = True

    def __call__(self, record: Record) -> Record:
        parsed = {"source": record["source"], "row": record["row"]}
        try:
            if record["cause"]:
                raise UnreadableError(record["cause"], record["reason"])
            parsed |= self._extract_metadata(record)
            self._require_selected(parsed)
            return parsed | self._clean_document(parsed)
        except UnreadableError as error:
            return parsed | {"text": None, "cause": error.cause, "reason": str(error)}

    def _extract_metadata(self, record: Record) -> Record:
        options = self.options.get_options(record["source"])
        is_file = record["content"] is not None
        text = record["text"] or ""
        values = {r: " ".join((record[r] or "").split()) for r in SOURCE_FIELDS if r != "text"}
        fields = {role: v for role, v in values.items() if v.lower() not in _MISSING_VALUES}
        user_columns = record["user_columns"]
        if is_file:
            text, file_fields, model = convert_document(
                record["content"], record["suffix"], options.encoding, options.audio_model
            )
            fields = file_fields | fields
            if model:
                user_columns = json.dumps(
                    json.loads(user_columns or "{}") | {"transcribed_by": model}
                )
        if len(text) > MAX_TEXT_CHARACTERS:
            raise build_size_error(f"its text has over {MAX_TEXT_CHARACTERS:,} characters")
        if not text.strip():
            raise UnreadableError("empty", "its text is empty")
        is_sheet = record["source"].lower().endswith(_SHEET_SUFFIXES)
        if len(text) == _EXCEL_CELL_CHARACTERS and is_sheet and text[-1] not in '.!?"”':
            reason = (
                "its text has exactly 32,767 characters, where Excel cuts a cell; use the original"
            )
            raise UnreadableError("truncated", reason)
        user_columns = normalize_user_columns(user_columns)
        order = self.date_orders.get(record["date_column"], options.date_order)
        resolver = MetadataResolver(
            {
                role: repair_encoding(value[:_MAX_FIELD_CHARACTERS])
                for role, value in fields.items()
            },
            text,
            re.split(r"[/!]", record["source"])[-_PATH_PARTS:],
            record["layout"] or "",
            is_file,
            options,
            order,
            self.banks,
            user_columns,
        )
        try:
            metadata, origins = resolver.resolve_metadata()
        except UnreadableError as error:  # giving a date or a bank would not help such a text
            raise find_text_defect(text, clean_text(text)) or error from None
        bank = self.banks.canonicalize_name(metadata["bank"])
        column_date = None
        if not is_file:
            with suppress(DateError):
                column_date = parse_date(fields.get("date", ""), order)
        # Without whitespace, which differs between the formats that one speech is saved in.
        content = simplify_whitespace(text).encode().translate(None, b" \n").decode()
        return metadata | {
            "doc_id": _hash_values(bank, metadata["date"], content),
            "bank": bank,
            "source_bank": metadata["bank"],
            "has_default_bank": origins["bank"] == DEFAULT_BANK_ORIGIN,
            "origins": ", ".join(f"{name}={origin}" for name, origin in sorted(origins.items())),
            "is_file": is_file,
            "column_date": column_date,
            "source_id": fields.get("id"),
            "user_columns": user_columns,
            "text": text,
            "text_hash": _hash_values(text),
        }

    def _require_selected(self, document: Record) -> None:
        values = (document[name] for name in ("bank", "kind", "date"))
        if condition := self.document_filter.find_failed_condition(*values):
            raise UnreadableError("not_selected", f"the setting input.{condition} excludes it")

    def _clean_document(self, document: Record) -> Record:
        text = document["text"]
        cleaned = clean_text(text)
        if defect := find_text_defect(text, cleaned):
            raise defect
        sketch = compute_sketch(cleaned).tobytes()
        turns = find_turns(document | {"clean_text": cleaned}) if self.splits_turns else None
        return {"clean_text": cleaned, "turns": turns, "sketch": sketch, "length": len(cleaned)}
