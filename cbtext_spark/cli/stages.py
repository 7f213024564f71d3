"""The output of the single stages, and of `label`."""

from cbtext_spark.api import Project
from cbtext_spark.cli import display
from cbtext_spark.cli.registry import Call, register_command
from cbtext_spark.cli.results import Result


def _register_stage_command(name: str) -> None:
    def run_stage(call: Call) -> Result:
        return display.print_summary(call.run())

    purpose = getattr(Project, name).__doc__.partition(", and return")[0]
    run_stage.__name__ = name
    run_stage.__doc__ = f"{purpose}. Runs earlier stages if needed."
    register_command("Single stages")(run_stage)


for _name in ("tokenize", "dtm", "grid", "topics", "sentiment", "sentences", "index"):
    _register_stage_command(_name)


@register_command("The index")
def label(call: Call) -> Result:
    """Name topics in a spreadsheet, or check the labels on held-out documents."""
    result = call.run()
    if "run_id" in result:
        return display.print_summary(result)
    if call.arguments["score"]:
        display.print_message(
            f"The label is yours for {result['accuracy']:.0%} of {result['checked']} documents."
        )
        display.print_rows(result["disagreements"])
    elif call.arguments["sample"]:
        next_step = f"Fill in your_label, then: cbtext label --score {result['out']}"
        display.print_message(f"Wrote {result['documents']} documents. {next_step}")
    else:
        next_step = f"Edit the label column, then: cbtext label --from {result['out']}"
        display.print_message(f"Wrote {result['topics']} topics. {next_step}")
    return result
