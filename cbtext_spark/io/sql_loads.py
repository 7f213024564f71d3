"""The SQL statements that move the rows of a staging table to a target table."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from cbtext_spark.errors import UserError
from cbtext_spark.io.sql_dialects import MergeSyntax

_PROVENANCE_COLUMN = "made_by"  # it changes whenever a stage runs, so it is no change of a row


class Merge(NamedTuple):
    key: Sequence[str]
    deletes_missing: bool  # the target's rows whose key the staging table lacks


def match_columns(existing: Sequence[str], available: Sequence[str]) -> dict[str, str]:
    """Return the target's name for each column to load, without regard to letter case.

    A target that has only some of the `available` columns, as from an earlier release, gets those.
    """
    by_lower_case = {name.lower(): name for name in existing}
    names = {
        name: name if name in existing else by_lower_case.get(name.lower(), name)
        for name in available
    }
    matched = {name: target for name, target in names.items() if target in existing}
    return matched if len(matched) == len(existing) else names


@dataclass(frozen=True)
class Load:
    """`columns` maps the names of `staging` to those of `target`."""

    target: str
    staging: str
    columns: dict[str, str]
    quote_name: Callable[[str], str]

    def list_statements(self, merge: Merge | None, syntax: MergeSyntax | None) -> list[str]:
        """Return the statements of one transaction, which replace the rows unless `merge` is given."""
        names = ", ".join(map(self.quote_name, self.columns.values()))
        values = ", ".join(map(self.quote_name, self.columns))
        insertion = f"INSERT INTO {self.target} ({names}) SELECT {values} FROM {self.staging}"
        if merge and syntax:
            return [*self._list_merge_statements(merge, syntax), insertion]
        return [f"DELETE FROM {self.target}", insertion]

    def _list_merge_statements(self, merge: Merge, syntax: MergeSyntax) -> list[str]:
        """Return the statements after which `staging` has only the rows that `target` lacks."""
        if missing := [name for name in merge.key if name not in self.columns]:
            raise UserError(
                f"--merge needs the key column {missing[0]} in the rows and the target."
            )
        tables = {"target": self.target, "staging": self.staging}
        has_same_key = " AND ".join("{} = {}".format(*self._qualify(name)) for name in merge.key)
        statements = []
        if merge.deletes_missing:
            match = f"SELECT 1 FROM {self.staging} WHERE {has_same_key}"
            statements.append(f"DELETE FROM {self.target} WHERE NOT EXISTS ({match})")
        values = [name for name in self.columns if name not in merge.key]
        if compared := [name for name in values if name != _PROVENANCE_COLUMN]:
            differences = (syntax.is_different.format(*self._qualify(name)) for name in compared)
            condition = f"{has_same_key} AND ({' OR '.join(differences)})"
            assignments = ", ".join(
                syntax.assignment.format(
                    column=self.quote_name(self.columns[name]),
                    value=self._qualify(name)[1],
                    **tables,
                )
                for name in values
            )
            statements.append(
                syntax.update.format(assignments=assignments, condition=condition, **tables)
            )
        return [*statements, syntax.delete_matched.format(condition=has_same_key, **tables)]

    def _qualify(self, name: str) -> tuple[str, str]:
        """Return the column `name` of the target, and of the staging table."""
        target_column = f"{self.target}.{self.quote_name(self.columns[name])}"
        return target_column, f"{self.staging}.{self.quote_name(name)}"
