"""The setup commands: `download`, `bundle` and `doctor`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from cbtext_spark.cli import display
from cbtext_spark.cli.options import WarehouseUri, register_command

_PANEL = "Setup"


@register_command(_PANEL)
def download(
    corpus: Annotated[str, Argument(help="cbs, ecb or bis.", show_default=False)],
    out: Annotated[Path | None, Option(help="The directory; by default, the cache.")] = None,
    url: Annotated[str | None, Option(help="Another URL of the file or its page.")] = None,
    warehouse: WarehouseUri = "warehouse",
) -> None:
    """Fetch a public corpus from its publisher."""
    from cbtext_spark.api import Project

    paths = Project(warehouse).download(corpus, out=out, url=url)
    source = paths[0].parent if len(paths) > 1 else paths[0]
    display.print_message(f"Next: cbtext run {source} --warehouse {warehouse}")


@register_command(_PANEL)
def bundle(
    out: Annotated[Path, Option(help="The directory to fill.", show_default=False)],
    extras: Annotated[
        list[str] | None, Option("--extra", help="An installed extra to include.")
    ] = None,
    s3: Annotated[
        bool, Option(help="Include Hadoop's S3 jars; EMR and Databricks have their own.")
    ] = True,
    spark_version: Annotated[
        str | None, Option(help="The cluster's Spark, such as 4.0; by default the installed one.")
    ] = None,
    warehouse: WarehouseUri = "s3a://BUCKET/warehouse",
) -> None:
    """Pack what spark-submit needs on a cluster with no internet."""
    from cbtext_spark.api import Project

    script = Project.bundle(out, extras=extras, s3=s3, spark_version=spark_version)
    display.print_message(f"Copy {out} to the cluster, then:")
    display.print_message(
        f"  {script} --master spark://HOST:7077 -- run INPUT --warehouse {warehouse}"
    )


@register_command(_PANEL)
def doctor(
    warehouse: WarehouseUri = "warehouse",
    only_jars: Annotated[
        bool, Option("--jars", help="Print only the jars, for spark-submit --jars.")
    ] = False,
    all_jars: Annotated[
        bool, Option("--all", help="With --jars: those for S3 and databases too.")
    ] = False,
    only_java: Annotated[
        bool, Option("--java-home", help="Print only the JAVA_HOME that spark-submit needs.")
    ] = False,
) -> None:
    """Check the setup, and fetch the jars if they are not cached."""
    # Not through the API, whose imports fail on the broken installations that this diagnoses.
    from cbtext_spark.spark import jars
    from cbtext_spark.spark.doctor import run_checks
    from cbtext_spark.spark.java import find_java_home

    if only_java:
        print(find_java_home())
    elif only_jars:
        databases = jars.JDBC_DRIVERS if all_jars else {}
        print(*jars.resolve_jars(jars.list_coordinates(s3=all_jars, databases=databases)), sep=",")
    else:
        checks = list(run_checks())
        for check in checks:
            status = "ok" if check.passed else "MISSING" if check.required else "optional"
            print(f"{status:9}{check.name:14}{check.detail}")
        raise typer.Exit(2 if any(check.required and not check.passed for check in checks) else 0)
