"""The main job on the tests' standalone cluster, with one worker of one core and with two."""

import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.setup import CORPUS, ROOT, profile_command, read_stage_seconds
from cbtext_spark.spark import jars
from tests.servers import start_standalone_cluster


def time_job(url: str, worker_count: int, warehouse: Path) -> dict[str, Any]:
    command = [jars.get_spark_home() / "bin/spark-submit", "--master", url]
    command += ["--properties-file", ROOT / "conf/standalone.conf"]
    command += ["--total-executor-cores", worker_count]
    command += ["--jars", ",".join(map(str, jars.resolve_jars(jars.list_coordinates())))]
    command += [ROOT / "jobs/run_command.py", "run", CORPUS, "--engine", "fanout", "-w", warehouse]
    environment = {"PYSPARK_PYTHON": sys.executable, "SPARK_HOME": str(jars.get_spark_home())}
    seconds = profile_command(command, warehouse.parent, **environment)["seconds"]
    return {"seconds": seconds, "stages": read_stage_seconds(warehouse)}


def run_benchmark() -> dict[str, Any]:
    with TemporaryDirectory() as name, start_standalone_cluster(Path(name)) as (url, _, workers):
        # An executor inherits its worker's core. Otherwise a single one would use both.
        for worker, core in zip(workers, sorted(os.sched_getaffinity(0)), strict=False):
            for thread in Path(f"/proc/{worker.pid}/task").iterdir():
                os.sched_setaffinity(int(thread.name), [core])
        one, two = (time_job(url, count, Path(name, f"warehouse{count}")) for count in (1, 2))
    speedup = one["seconds"] / two["seconds"]
    serial_share = 2 / speedup - 1  # by Amdahl's law
    calculated = {cores: 1 / (serial_share + (1 - serial_share) / cores) for cores in (16, 64)}
    return {
        "one": one,
        "two": two,
        "speedup": speedup,
        "serial_share": serial_share,
        "calculated": calculated,
    }
