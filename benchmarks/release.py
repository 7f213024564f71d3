"""Each command beside the last release, which is installed from git, through each interface."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from benchmarks.setup import CORPUS, DATA, FED, ROOT, WORK_DIRECTORY, profile_command, read_table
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
    "run, fanout": (["run", "{input}", "--set", "topics.engine=fanout"], None),
    "run, mllib": (["run", "{input}"], None),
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
# The first run of each data set makes the warehouse that its other tasks use.
PLAN = {
    ("corpus", "cli"): ["run, fanout", "update", *_READING_TASKS, "demo", "run, mllib"],
    ("corpus", "spark-submit"): ["demo", "update", "export"],
    ("corpus", "api"): ["demo", "update", "export", "explain", "report"],
    ("speeches", "cli"): ["run, fanout", "update", *_READING_TASKS],
}


@dataclass(frozen=True)
class Installation:
    name: str
    source: Path

    def time_task(
        self, data: str, interface: str, task: str, arguments: list[str], call: str | None = None
    ) -> float:
        """Return the seconds of one command, in a new process."""
        (directory := DIRECTORY / self.name).mkdir(exist_ok=True)
        warehouse = directory / data
        if task in ("demo", "update", "run, mllib"):
            shutil.rmtree(warehouse := directory / task, ignore_errors=True)
        if task == "update":
            shutil.copytree(directory / data, warehouse)
        arguments = [
            a.replace("{input}", str(DATA / data)) for a in [*arguments, "-w", str(warehouse)]
        ]
        config = "../demo.toml" if task == "demo" else None
        script = f"from cbtext_spark import Project; Project({str(warehouse)!r}, {config!r}).{call}"
        submit = [
            jars.get_spark_home() / "bin/spark-submit",
            "--properties-file",
            ROOT / "conf/local.conf",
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
        return profile_command(command, directory, **environment)["seconds"]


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


def compare_tasks(old: Installation, new: Installation) -> Iterator[dict[str, Any]]:
    for (data, interface), tasks in PLAN.items():
        for task in tasks:
            before, after = (i.time_task(data, interface, task, *TASKS[task]) for i in (old, new))
            row = {"data": data, "interface": interface, "task": task, "seconds": after}
            yield row | {"release_seconds": before, "ratio": before / after}


def run_benchmark() -> dict[str, Any]:
    shutil.rmtree(DIRECTORY, ignore_errors=True)
    DIRECTORY.mkdir(parents=True)
    write_inputs()
    class_archive.build_archive()
    installations = install_release(), Installation("new", ROOT)
    for installation in installations:  # which compiles numba's kernels
        installation.time_task(CORPUS.name, "cli", "demo", *TASKS["demo"])
    rows = []
    for row in compare_tasks(*installations):
        print(row, file=sys.stderr, flush=True)
        rows.append(row)
    grids = {i.name: read_table(DIRECTORY / i.name / "run, mllib", "grid") for i in installations}
    means = {name: grid[["perplexity", "c_v"]].mean().to_dict() for name, grid in grids.items()}
    return {"tasks": rows, "mllib_grid_means": means}
