"""The main job on the tests' standalone cluster, with one worker of one core and with two."""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.setup import CORPUS, DATA, ROOT, profile_command, read_stage_seconds
from cbtext_spark.spark import jars
from tests.servers import start_standalone_cluster


def sum_task_seconds(event_directory: Path) -> float:
    [log] = event_directory.iterdir()
    events = map(json.loads, log.read_text().splitlines())
    tasks = (event["Task Info"] for event in events if event["Event"] == "SparkListenerTaskEnd")
    return sum(task["Finish Time"] - task["Launch Time"] for task in tasks) / 1000


def time_job(url: str, worker_count: int, directory: Path) -> dict[str, Any]:
    warehouse = directory / "warehouse"
    (events := directory / "events").mkdir(parents=True)
    command = [jars.get_spark_home() / "bin/spark-submit", "--master", url]
    command += ["--properties-file", ROOT / "conf/standalone.conf"]
    command += ["--conf", "spark.eventLog.enabled=true", "--conf", f"spark.eventLog.dir={events}"]
    command += ["--total-executor-cores", worker_count]
    command += ["--jars", ",".join(map(str, jars.resolve_jars(jars.list_coordinates())))]
    command += [ROOT / "jobs/run_command.py", "run", CORPUS, DATA / "speeches"]
    command += ["--engine", "fanout", "-w", warehouse]
    environment = {"PYSPARK_PYTHON": sys.executable, "SPARK_HOME": str(jars.get_spark_home())}
    return {
        "seconds": profile_command(command, directory, **environment)["seconds"],
        "task_seconds": sum_task_seconds(events),
        "stages": read_stage_seconds(warehouse),
    }


def run_benchmark() -> dict[str, Any]:
    with TemporaryDirectory() as name, start_standalone_cluster(Path(name)) as (url, _, workers):
        # An executor inherits its worker's core. Otherwise a single one would use both.
        for worker, core in zip(workers, sorted(os.sched_getaffinity(0)), strict=False):
            for thread in Path(f"/proc/{worker.pid}/task").iterdir():
                os.sched_setaffinity(int(thread.name), [core])
        one, two = (time_job(url, count, Path(name, f"job{count}")) for count in (1, 2))
    speedup = one["seconds"] / two["seconds"]
    serial_share = 1 - one["task_seconds"] / one["seconds"]  # in which the worker is idle
    calculated = {cores: 1 / (serial_share + (1 - serial_share) / cores) for cores in (16, 64)}
    return {
        "one": one,
        "two": two,
        "speedup": speedup,
        "serial_share": serial_share,
        "calculated": calculated,
    }
