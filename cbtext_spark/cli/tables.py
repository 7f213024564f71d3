"""The commands on whole tables: `show`, `export`, `register`, `compact` and `status`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from cbtext_spark.cli import display
from cbtext_spark.cli.options import Filters, Json, Limit, Speakers, register_command

if TYPE_CHECKING:
    from cbtext_spark.api import SummaryProject

_PANEL = "Tables and maintenance"
Where = Annotated[str | None, Option("--where", help="SQL, such as \"series = 'CBSIw'\".")]
Columns = Annotated[str | None, Option("--columns", help="Names, separated by commas.")]
TableName = Annotated[str, Argument(help="Such as sentiment_index.", show_default=False)]
Stale = Annotated[bool, Option("--stale", help="Read the table even if its stage is not fresh.")]


@register_command(_PANEL, settings=False)
def show(
    project: SummaryProject,
    filters: Filters,
    table: TableName,
    speakers: Speakers = None,
    where: Where = None,
    columns: Columns = None,
    limit: Limit = 20,
    stale: Stale = False,
    as_json: Json = False,
) -> None:
    """Print a table's first rows."""
    rows = project.show(
        table,
        where=where,
        columns=columns,
        limit=limit,
        stale=stale,
        truncate=not as_json,
        speakers=speakers,
        **filters,
    )
    display.print_rows(rows, as_json)


@register_command(_PANEL, settings=False)
def export(
    project: SummaryProject,
    filters: Filters,
    table: Annotated[str, Argument(help="A table, or `dataset`.", show_default=False)],
    to: Annotated[
        str,
        Option(help="A .csv, .parquet, .xlsx or .dta file, or a jdbc: URL.", show_default=False),
    ],
    speakers: Speakers = None,
    where: Where = None,
    columns: Columns = None,
    into: Annotated[str | None, Option(help="The database table, if not of the same name.")] = None,
    driver: Annotated[
        str | None, Option(help="The JDBC driver's class, if it is not built in.")
    ] = None,
    allow_empty: Annotated[
        bool, Option("--allow-empty", help="Let no rows replace the target.")
    ] = False,
    stale: Stale = False,
) -> None:
    """Write a table, or a flat `dataset` of the documents, to a file or a database."""
    row_count = project.export(
        table,
        to,
        where=where,
        columns=columns,
        into=into,
        driver=driver,
        allow_empty=allow_empty,
        stale=stale,
        speakers=speakers,
        **filters,
    )
    target = into or table if to.lower().startswith("jdbc:") else to  # a URL may hold a password
    display.print_written(row_count, target)


@register_command(_PANEL, settings=False)
def register(
    project: SummaryProject,
    database: Annotated[str, Argument(help="The catalog's database.", show_default=False)],
) -> None:
    """Register the tables in the Spark catalog that spark-submit provides, and print the SQL."""
    for statement in project.register(database):
        display.print_message(f"{statement};")


@register_command(_PANEL, settings=False)
def compact(
    project: SummaryProject,
    keep_hours: Annotated[
        float, Option(min=0, help="Keep the files of versions this recent.")
    ] = 168,
) -> None:
    """Merge small files, and delete those of old versions."""
    template = "From {files_before:,} files of {bytes_before:,} bytes to {files:,} of {bytes:,}"
    display.print_message(template.format(**project.compact(keep_hours)))


@register_command(_PANEL, settings=False)
def status(project: SummaryProject, as_json: Json = False) -> None:
    """Show which stages are fresh, stale or failed."""
    result = project.status()
    if as_json:
        display.print_json(result)
    else:
        display.print_rows(
            [{"stage": name, "state": state} for name, state in result["stages"].items()]
        )
