"""The output of `download`, `bundle` and `doctor`."""

from typing import Annotated

from typer import Option

from cbtext_spark.cli import display
from cbtext_spark.cli.registry import Call, Warehouse, app, register_command
from cbtext_spark.cli.results import Json, Result, ResultFiles, ResultOutput
from cbtext_spark.errors import UserError

_PANEL = "Setup"
Jars = Annotated[bool, Option("--jars", help="Print only the jars, for spark-submit --jars.")]
AllJars = Annotated[bool, Option("--all", help="With --jars: those for S3 and databases too.")]
JavaHome = Annotated[bool, Option("--java-home", help="Print only the JAVA_HOME that Spark needs.")]


@register_command(_PANEL, argument="corpus", has_settings=False)
def download(call: Call) -> Result:
    """Fetch a public corpus from its publisher."""
    paths = call.run()
    source = paths[0].parent if len(paths) > 1 else paths[0]
    display.print_message(f"Next: cbtext run {source} --warehouse {call.warehouse}")
    return {"files": paths}


@register_command(_PANEL, has_settings=False, default_warehouse="s3a://BUCKET/warehouse")
def bundle(call: Call) -> Result:
    """Pack what spark-submit needs on a cluster with no internet."""
    script = call.run()
    display.print_message(f"Copy {script.parent} to the cluster, then:")
    display.print_message(
        f"  {script} --master spark://HOST:7077 -- run INPUT --warehouse {call.warehouse}"
    )
    return {"script": script}


@app.command(rich_help_panel=_PANEL)
def doctor(
    warehouse: Warehouse = "warehouse",
    only_jars: Jars = False,
    all_jars: AllJars = False,
    only_java: JavaHome = False,
    as_json: Json = False,
    result_files: ResultFiles = None,
) -> None:
    """Check the setup, and fetch the jars if they are not cached."""
    # Not through a `Project`, whose imports fail on the broken installations that this diagnoses.
    from cbtext_spark.spark import jars
    from cbtext_spark.spark.java import find_java_home

    with ResultOutput(as_json, result_files or []).collect_result() as result:
        if only_java:
            result["java_home"] = find_java_home()
            print(result["java_home"])
        elif only_jars:
            databases = jars.JDBC_DRIVERS if all_jars else {}
            coordinates = jars.list_coordinates(s3=all_jars, databases=databases)
            result["jars"] = jars.resolve_jars(coordinates)
            print(*result["jars"], sep=",")
        else:
            result["checks"] = _print_checks()


def _print_checks() -> list[Result]:
    """Print and return the checks; raise `UserError` if a required one fails."""
    from cbtext_spark.spark.doctor import run_checks

    checks = list(run_checks())
    for check in checks:
        status = "ok" if check.passed else "MISSING" if check.required else "optional"
        print(f"{status:9}{check.name:14}{check.detail}")
    if missing := [check.name for check in checks if check.required and not check.passed]:
        raise UserError(f"The installation lacks: {', '.join(missing)}.")
    return [dict(zip(check._fields, check, strict=True)) for check in checks]
