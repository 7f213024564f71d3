"""Each command beside the last release, which is installed from git, through each interface."""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.job import INPUTS as JOB_INPUTS
from benchmarks.setup import (
    CORPUS,
    DATA,
    FED,
    ROOT,
    WORK_DIRECTORY,
    profile_command,
    read_stage_seconds,
)
from cbtext_spark.spark import class_archive, jars

RELEASE = "3e31fc6"
DIRECTORY = WORK_DIRECTORY / "release"
QUERY = "climate risk and bank capital"
# Each task's arguments, and its call on a `Project` if that is timed too.
TASKS = {
    "demo": (
        ["run", "../demo/speeches.csv", "--config", "../demo.toml"],
        "run('../demo/speeches.csv')",
    ),
    "run, fanout": (["run", str(CORPUS), str(DATA / "speeches"), "--engine", "fanout"], None),
    "run, mllib": (["run", *JOB_INPUTS], None),
    "update": (["update", "../fifty.parquet"], "update('../fifty.parquet')"),
    "show": (["show", "sentiment_index"], None),
    "export": (
        ["export", "sentiment_index", "--to", "out.csv"],
        "export('sentiment_index', 'out.csv')",
    ),
    "explain": (["explain", "--bank", "ECB", "--month", "2015-01"], "explain('ECB', '2015-01')"),
    "similar": (["similar", "--text", QUERY], None),
    "report": (["report"], "report('report.html')"),
    "search": (["search", "transitory"], None),
    "series": (["series", "--measure", "stance"], None),
    "diff": (["diff", "--bank", "BoC"], None),
    "score": (["score", "../speech.txt"], None),
}
_READING_TASKS = "show export explain similar report search series diff score".split()
_REPETITIONS = {"run, fanout": 1, "run, mllib": 1, "demo": 1, "report": 1, "update": 3}
# "run, fanout" makes the warehouse that the later tasks use.
PLAN = {
    "cli": ["run, fanout", "update", *_READING_TASKS, "demo", "run, mllib"],
    "spark-submit": ["update", "export"],
    "api": ["update", "explain"],
}
# The least that a command which only reads could take.
_PLAIN_READER = "import deltalake, pandas; deltalake.DeltaTable('all/sentiment_index').to_pandas()"


@dataclass(frozen=True)
class Installation:
    name: str
    source: Path

    def profile_task(self, interface: str, task: str) -> dict[str, Any]:
        """Return the result of `profile_command` for one command, in a new process."""
        arguments, call = TASKS[task]
        (directory := DIRECTORY / self.name).mkdir(exist_ok=True)
        warehouse = directory / "all"
        if task in ("demo", "update", "run, mllib"):
            shutil.rmtree(warehouse := directory / task, ignore_errors=True)
        if task == "update":
            shutil.copytree(directory / "all", warehouse)
        arguments = [*arguments, "-w", str(warehouse)]
        config = "../demo.toml" if task == "demo" else None
        script = f"from cbtext_spark import Project; Project({str(warehouse)!r}, {config!r}).{call}"
        submit = [
            jars.get_spark_home() / "bin/spark-submit",
            "--properties-file",
            self.source / "conf/local.conf",
        ]
        submit += ["--jars", ",".join(map(str, jars.resolve_jars(jars.list_coordinates())))]
        command = {
            "cli": [sys.executable, "-m", "cbtext_spark", *arguments],
            "api": [sys.executable, "-c", script],
            "spark-submit": [*submit, self.source / "jobs/run_command.py", *arguments],
        }[interface]
        environment = {
            "PYTHONPATH": str(self.source),
            "PYSPARK_PYTHON": sys.executable,
            "SPARK_HOME": str(jars.get_spark_home()),
        }
        return profile_command(command, directory, **environment)


def install_release() -> Installation:
    """Extract the release, which runs on this environment's libraries."""
    (source := DIRECTORY / "source").mkdir()
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", source], input=archive, check=True)
    return Installation("old", source)


def write_inputs() -> None:
    from cbtext_spark import Project, demo

    Project.write_demo_files(DIRECTORY / "demo")
    settings = (f"{key} = {value!r}\n" for key, value in demo.SETTINGS.items())
    (DIRECTORY / "demo.toml").write_text("".join(settings))
    speeches = pd.read_parquet(FED).query("kind == 'speech'").sample(50, random_state=0)
    dates = pd.date_range("2026-05-01", periods=50).date
    speeches.assign(date=dates).to_parquet(DIRECTORY / "fifty.parquet")
    (DIRECTORY / "speech.txt").write_text(speeches["text"].iloc[0])


def profile_in_turn(
    runs: list[Callable[[], dict[str, Any]]], repetition_count: int
) -> list[dict[str, Any]]:
    """Call `runs` in turn, and return each one's result with the median time."""
    rounds = [[run() for run in runs] for _ in range(repetition_count)]
    return [
        sorted(results, key=itemgetter("seconds"))[repetition_count // 2]
        for results in zip(*rounds, strict=True)
    ]


def compare_tasks(old: Installation, new: Installation) -> Iterator[dict[str, Any]]:
    for interface, tasks in PLAN.items():
        for task in tasks:
            runs = [partial(i.profile_task, interface, task) for i in (old, new)]
            is_reader = task in _READING_TASKS and interface == "cli"
            if is_reader:
                command = [sys.executable, "-c", _PLAIN_READER]
                runs.append(partial(profile_command, command, DIRECTORY / new.name))
            before, after, *plain = profile_in_turn(
                runs, 1 if interface == "api" else _REPETITIONS.get(task, 5)
            )
            row = {"interface": interface, "task": task, "seconds": after["seconds"]}
            row |= {
                "release_seconds": before["seconds"],
                "ratio": before["seconds"] / after["seconds"],
            }
            if task == "run, fanout":
                row["driver_share"] = after["driver_cpu_seconds"] / after["all_cpu_seconds"]
                row["stages"] = {
                    i.name: read_stage_seconds(DIRECTORY / i.name / "all") for i in (old, new)
                }
            if is_reader:
                row["times_plain_reader"] = after["seconds"] / plain[0]["seconds"]
            yield row


def run_benchmark() -> dict[str, Any]:
    shutil.rmtree(DIRECTORY, ignore_errors=True)
    DIRECTORY.mkdir(parents=True)
    write_inputs()
    class_archive.build_archive()
    installations = install_release(), Installation("new", ROOT)
    for installation in installations:  # which compiles numba's kernels
        installation.profile_task("cli", "demo")
    rows = []
    for row in compare_tasks(*installations):
        print(row, file=sys.stderr, flush=True)
        rows.append(row)
    return {"tasks": rows, "report_megabytes": (DIRECTORY / "new/report.html").stat().st_size / 1e6}
