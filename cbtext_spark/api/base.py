"""The state and the parameter types that all methods of `Project` share."""

import functools
import inspect
import re
from annotationlib import Format, get_annotations
from collections.abc import Callable, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame, SparkSession

    from cbtext_spark.ingest.read.listing import Input
    from cbtext_spark.query.documents import DocumentQuery
    from cbtext_spark.runner.context import RunContext

type Inputs = Input | Sequence[Input]
type Names = str | int | Sequence[str | int] | None
type Paths = str | Path | Sequence[str | Path]
type Day = str | date | None
type Count = int  # at least 1
type Result = dict[str, Any]

# The descriptions of parameters that mean the same in every method that does not describe them.
SHARED_PARAMETERS = {
    "inputs": "Files, directories or globs; in Python also Spark, pandas or Polars DataFrames.",
    "replace": "Allow the loss of stored documents.",
    "refit": "Learn again what `update` has kept frozen.",
    "banks": "Only these banks, by name or alias.",
    "speakers": "Only these speakers, by name or alias.",
    "kinds": "Only these kinds of document.",
    "since": "Only documents from this day on, as YYYY-MM-DD.",
    "until": "Only documents up to this day, as YYYY-MM-DD.",
    "where": "A SQL condition on the documents' columns, such as `voter = 'yes'`.",
    "theme": "Measure only the sentences of this theme, or of each of several.",
    "topic": "For `topic_share`: a topic's number or name, or a label for the sum of its topics.",
    "forward_looking": "Measure only forward-looking sentences.",
    "section": "Measure only `prepared`, `answer` or `question`; by default the first two.",
    "stale": "Read the table even if its stage is not fresh.",
    "limit": "The number of rows.",
    "out": "Also write every row to this .csv, .parquet, .xlsx or .dta file.",
}


class Filters(TypedDict, total=False):
    banks: Names
    kinds: Names
    since: Day
    until: Day


class Selection(Filters, total=False):
    speakers: Names
    where: str | None


def expand_selection[**P, R](method: Callable[P, R]) -> Callable[P, R]:
    """Return `method` with a keyword for each key of its `**selection` or `**filters`."""
    signature = inspect.signature(method, annotation_format=Format.STRING)
    *parameters, variadic = signature.parameters.values()
    keys = Selection if variadic.name == "selection" else Filters
    for name, annotation in get_annotations(keys, format=Format.STRING).items():
        kind = inspect.Parameter.KEYWORD_ONLY
        parameters.append(inspect.Parameter(name, kind, default=None, annotation=annotation))
    signature = signature.replace(parameters=parameters)

    @functools.wraps(method)
    def call_method(*arguments: P.args, **keywords: P.kwargs) -> R:
        signature.bind(*arguments, **keywords)  # raises TypeError for an unknown keyword
        return method(*arguments, **keywords)

    call_method.__signature__ = signature  # type: ignore[attr-defined]
    return call_method


def parse_parameter_docs(function: Callable[..., Any]) -> dict[str, str]:
    """Return the entries under `Args:` in the docstring of `function`."""
    entries = (inspect.getdoc(function) or "").partition("Args:\n")[2]
    return dict(re.findall(r"(?m)^    (\w+): (.*)", entries.replace("\n        ", " ")))


def to_list(values: Any) -> list[str]:
    """Return one value, several or None as a list of strings."""
    return list(map(str, [values] if isinstance(values, str | Path | int) else values or []))


def split_names(values: Names) -> list[str]:
    """Return the names in `values`, each of which may hold several, separated by commas."""
    return [name.strip() for value in to_list(values) for name in value.split(",") if name.strip()]


def build_query(selection: Mapping[str, Any]) -> DocumentQuery:
    from cbtext_spark.query.documents import DocumentQuery

    names = {key: tuple(to_list(selection.get(key))) for key in ("banks", "speakers", "kinds")}
    return DocumentQuery(**{**selection, **names})


class ProjectBase:
    """Methods import their implementation when called, so that `cbtext --help` loads no Spark."""

    def __init__(
        self,
        warehouse: str | Path,
        config: str | Path | None = None,
        settings: Mapping[str, Any] | None = None,
        spark: SparkSession | None = None,
        quiet: bool = False,
    ) -> None:
        from cbtext_spark.commands import Request

        self._request = Request(warehouse, config, settings or {}, spark, quiet)

    def _present_table(self, summary: Result, table: str, model: str | None = None) -> DataFrame:
        """Return the result of a command that produced `summary` and wrote `table`."""
        from cbtext_spark.commands import read_published_table

        with self._request.open_reader() as context:
            return read_published_table(context, table, model=model)

    def _present_rows(self, context: RunContext, rows: pd.DataFrame) -> DataFrame:
        import pyarrow as pa

        from cbtext_spark.spark.arrow import to_spark_frame

        table = pa.Table.from_pandas(rows, preserve_index=False)
        return to_spark_frame(context.warehouse.spark, table)
