"""A table's selected rows in key order, for `show` and `export`."""

import datetime as dt
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import pyarrow as pa

from cbtext_spark.errors import UserError, suggest_name
from cbtext_spark.ingest.column_types import build_user_fields
from cbtext_spark.ingest.stage import get_user_column_types
from cbtext_spark.ingest.tables import DOCUMENTS
from cbtext_spark.io.sql import open_query, report_condition_errors
from cbtext_spark.io.sql_conditions import (
    list_mentioned_columns,
    parse_condition,
    quote_name,
    quote_text,
)
from cbtext_spark.query.documents import (
    DocumentQuery,
    select_documents,
    stream_documents,
)
from cbtext_spark.runner.context import RunContext
from cbtext_spark.runner.tables import RUNS
from cbtext_spark.warehouse.schema import Table

_MAX_CHARACTERS = 200
_MAX_ITEMS = 8


@contextmanager
def open_rows(
    context: RunContext,
    table: Table,
    query: DocumentQuery,
    columns: str | None,
    limit: int | None = None,
) -> Iterator[pa.RecordBatchReader]:
    """Yield the comma-separated `columns` of the first `limit` rows that pass `query`.

    Here `query.where` is a condition on the columns of `table`.
    """
    fields = {field.name: field for field in table.arrow_schema}
    user_types = get_user_column_types(context) if table is DOCUMENTS else {}
    fields |= {field.name: field for field in build_user_fields(user_types)}
    names = parse_columns(columns, list(fields))
    order = ["started"] if table is RUNS else list(table.key)
    doc_ids, conditions = _resolve_query(context, table, replace(query, where=None))
    mentioned = {*names, *order, *conditions, *list_mentioned_columns(query.where, fields)}
    stored_names = [name for name in table.arrow_schema.names if name in mentioned]
    if table is DOCUMENTS:
        types = {name: user_types[name] for name in user_types if name in mentioned}
        rows = stream_documents(context, stored_names, types, doc_ids)
    else:
        rows = context.warehouse.stream_batches(table, stored_names, doc_ids)
    with report_condition_errors():
        sql = f"""
            SELECT {", ".join(map(quote_name, names))} FROM rows
            WHERE {" AND ".join([*conditions.values(), parse_condition(query.where, fields)])}
            ORDER BY {", ".join(f"{quote_name(name)} NULLS FIRST" for name in order)}
            LIMIT {"NULL" if limit is None else int(limit)}
        """
        with open_query(sql, rows=rows) as result:
            yield result.cast(pa.schema(fields[name] for name in names))


def parse_columns(columns: str | None, known_names: list[str]) -> list[str]:
    """Return the names in the option `columns`, or all `known_names` if it is not given."""
    names = [name.strip().lower() for name in columns.split(",")] if columns else known_names
    if unknown := sorted(set(names) - set(known_names)):
        hint = suggest_name(unknown[0], known_names)
        raise UserError(f"--columns: there is no column '{unknown[0]}'. {hint}")
    return list(dict.fromkeys(names))


def _resolve_query(
    context: RunContext, table: Table, query: DocumentQuery
) -> tuple[list[str] | None, dict[str, str]]:
    """Return the documents that pass `query`, or else SQL conditions on bank and date, by column."""
    if query == DocumentQuery():
        return None, {}
    if "doc_id" in table.names:
        return select_documents(context, query)["doc_id"].tolist(), {}
    dates = [column.name for column in table.columns if column.type == "date"]
    is_usable = {
        "--speaker and --kind": not (query.speakers or query.kinds),
        "--bank": not query.banks or "bank" in table.names,
        "--since and --until": not (query.since or query.until) or bool(dates),
    }
    if unusable := [option for option in is_usable if not is_usable[option]]:
        raise UserError(f"{unusable[0]} cannot apply to a table of {', '.join(table.names)}.")
    selection = query.resolve_filter(context)
    conditions = {}
    if selection.banks:
        conditions["bank"] = f"bank IN ({', '.join(map(quote_text, selection.banks))})"
    if selection.since or selection.until:
        first = selection.since or dt.date.min
        last = selection.until or dt.date.max
        conditions[dates[0]] = f"{quote_name(dates[0])} BETWEEN '{first}' AND '{last}'"
    return None, conditions


def shorten_row(row: dict[str, Any]) -> dict[str, Any]:
    """Return `row` with its long strings and arrays cut."""
    lengths: dict[type, int] = {str: _MAX_CHARACTERS, list: _MAX_ITEMS}
    return {name: v[: lengths[type(v)]] if type(v) in lengths else v for name, v in row.items()}
