"""Table definitions: names, keys and typed, commented columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import pyarrow as pa

_ARROW_TYPES = {
    "string": pa.string(),
    "binary": pa.binary(),
    "boolean": pa.bool_(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
}


class Column(NamedTuple):
    name: str
    type: str
    comment: str


MADE_BY = Column("made_by", "string", "Id of the stage result that wrote the row; see `runs`.")


def to_arrow_type(sql_type: str) -> pa.DataType:
    if sql_type.startswith("array<"):
        return pa.list_(pa.field("element", to_arrow_type(sql_type[len("array<") : -1])))
    return _ARROW_TYPES[sql_type]


@dataclass(frozen=True)
class Table:
    name: str
    comment: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def stored_columns(self) -> tuple[Column, ...]:
        """The declared columns, and `made_by`."""
        return self.columns if MADE_BY.name in self.names else (*self.columns, MADE_BY)

    @property
    def stored_ddl(self) -> str:
        return ", ".join(f"`{column.name}` {column.type}" for column in self.stored_columns)

    @cached_property
    def arrow_schema(self) -> pa.Schema:
        """The stored columns, each with its comment as field metadata."""
        return pa.schema(
            pa.field(name, to_arrow_type(sql_type), metadata={"comment": comment})
            for name, sql_type, comment in self.stored_columns
        )

    def select_schema(self, columns: Sequence[str]) -> pa.Schema:
        return pa.schema(map(self.arrow_schema.field, columns))


def define_table(name: str, comment: str, key: str, *columns: tuple[str, str, str]) -> Table:
    """Return a table with the space-separated `key` and (name, SQL type, comment) `columns`."""
    return Table(name, comment, tuple(key.split()), tuple(Column(*column) for column in columns))
