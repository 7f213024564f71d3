"""The output of the commands that change the corpus."""

from typing import Annotated

from typer import Option

from cbtext_spark.cli import display
from cbtext_spark.cli.registry import Call, register_command
from cbtext_spark.cli.results import Result

FilesOnly = Annotated[bool, Option("--files-only", help="Write the generated files, and stop.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show what is recognized; write nothing.")]


@register_command(default_warehouse="cbtext-demo/warehouse")
def demo(call: Call, files_only: FilesOnly = False) -> Result:
    """Run the whole pipeline on a generated corpus."""
    if files_only:
        directory = call.project.write_demo_files(**call.arguments).parent
        display.print_message(f"Wrote speeches.csv, meetings.csv and rates.csv in {directory}")
        return {"directory": directory}
    return display.print_summary(call.run())


@register_command(argument="inputs")
def run(call: Call) -> Result:
    """Run the whole pipeline on files, directories or globs."""
    return display.print_summary(call.run())


@register_command(argument="inputs", hidden=["settings"])
def update(call: Call) -> Result:
    """Add documents, and score them with all fitted state kept frozen."""
    return display.print_summary(call.run())


@register_command(argument="doc_ids", has_settings=False)
def remove(call: Call) -> Result:
    """Take documents out, as a revision. No later input brings them back."""
    result = call.run()
    if call.arguments["undo"]:
        display.print_message("The next run or update that reads these documents will accept them.")
        return result
    return display.print_summary(result)


@register_command("Single stages", argument="inputs")
def ingest(call: Call, dry_run: DryRun = False) -> Result:
    """Read, clean and deduplicate files into `documents`."""
    arguments = {name: value for name, value in call.arguments.items() if name != "replace"}
    return display.print_summary(call.project.dry_run(**arguments) if dry_run else call.run())
