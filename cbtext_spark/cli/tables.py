"""The output of the commands on whole tables."""

from cbtext_spark.cli import display
from cbtext_spark.cli.registry import Call, Json, register_command

_PANEL = "Tables and maintenance"


@register_command(_PANEL, argument="name", hidden=["truncate"], has_settings=False)
def show(call: Call, as_json: Json = False) -> None:
    """Print a table's first rows."""
    display.print_rows(call.run(truncate=not as_json), as_json)


@register_command(_PANEL, argument="name", has_settings=False)
def export(call: Call) -> None:
    """Write a table, or a flat `dataset` of the documents, to a file or a database."""
    target = call.arguments["to"]
    if target.lower().startswith("jdbc:"):  # the URL may hold a password
        target = call.arguments["into"] or call.arguments["name"]
    display.print_written(call.run(), target)


@register_command(_PANEL, argument="database", has_settings=False)
def register(call: Call) -> None:
    """Register the tables in the Spark catalog that spark-submit provides, and print the SQL."""
    for statement in call.run():
        display.print_message(f"{statement};")


@register_command(_PANEL, has_settings=False)
def compact(call: Call) -> None:
    """Merge small files, and delete those of old versions."""
    template = "From {files_before:,} files of {bytes_before:,} bytes to {files:,} of {bytes:,}"
    display.print_message(template.format(**call.run()))


@register_command(_PANEL, has_settings=False)
def status(call: Call, as_json: Json = False) -> None:
    """Show which stages are fresh, stale or failed."""
    result = call.run()
    if as_json:
        display.print_json(result)
    else:
        display.print_rows(
            [{"stage": name, "state": state} for name, state in result["stages"].items()]
        )
