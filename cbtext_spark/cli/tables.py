"""The output of the commands on whole tables."""

from cbtext_spark.cli import display
from cbtext_spark.cli.registry import Call, register_command
from cbtext_spark.cli.results import Result

_PANEL = "Tables and maintenance"


@register_command(_PANEL, argument="name", hidden=["truncate"], has_settings=False)
def show(call: Call) -> Result:
    """Print a table's first rows."""
    rows = call.run(truncate=not call.output.is_requested)
    display.print_rows(rows)
    return {"rows": rows}


@register_command(_PANEL, argument="name", has_settings=False)
def export(call: Call) -> Result:
    """Write a table, or a flat `dataset` of the documents, to a file or a database."""
    target = call.arguments["to"]
    if target.lower().startswith("jdbc:"):  # the URL may hold a password
        target = call.arguments["into"] or call.arguments["name"]
    row_count = call.run()
    display.print_written(row_count, target)
    return {"row_count": row_count, "target": target}


@register_command(_PANEL, argument="database", hidden=["persistent"], has_settings=False)
def register(call: Call) -> Result:
    """Register the tables in the Spark catalog that spark-submit provides, and print the SQL."""
    statements = call.run(persistent=True)
    for statement in statements:
        display.print_message(f"{statement};")
    return {"statements": statements}


@register_command(_PANEL, has_settings=False)
def compact(call: Call) -> Result:
    """Merge small files, and delete those of old versions."""
    template = "From {files_before:,} files of {bytes_before:,} bytes to {files:,} of {bytes:,}"
    result = call.run()
    display.print_message(template.format(**result))
    return result


@register_command(_PANEL, has_settings=False)
def status(call: Call) -> Result:
    """Show which stages are fresh, stale or failed."""
    result = call.run()
    display.print_rows(
        [{"stage": name, "state": state} for name, state in result["stages"].items()]
    )
    display.print_message(f"Last success: {result['last_success'] or 'none recorded'}")
    return result
