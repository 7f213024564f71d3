"""Data paths, warehouses and timers that the benchmarks share."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

for _threads in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[_threads] = "1"

import pandas as pd  # noqa: E402
import psutil  # noqa: E402
from deltalake import DeltaTable  # noqa: E402

from cbtext_spark.spark.jars import get_cache_directory  # noqa: E402
from cbtext_spark.spark.java import find_java_home  # noqa: E402
from cbtext_spark.spark.session import count_local_cores  # noqa: E402

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("CBTEXT_DATA", ROOT.parent / "shared" / "data"))
CORPUS = DATA / "corpus"
FED = CORPUS / "fed_board.parquet"
WORK_DIRECTORY = Path(os.environ.get("CBTEXT_BENCHMARKS", get_cache_directory() / "benchmarks"))
RESULTS = ROOT / "benchmarks" / "results"
CORE_COUNT = count_local_cores()
CBTEXT = [sys.executable, "-m", "cbtext_spark"]


def describe_machine() -> str:
    return f"{CORE_COUNT} cores, {psutil.virtual_memory().total / 2**30:.0f} GB"


def time_call(function: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = function()
    return time.perf_counter() - started, result


def read_table(warehouse: Path, name: str, columns: list[str] | None = None) -> pd.DataFrame:
    return DeltaTable(warehouse / name).to_pyarrow_table(columns=columns).to_pandas()


def profile_command(
    command: Sequence[object], directory: Path | None = None, **environment: str
) -> dict[str, Any]:
    """Return a command's wall time, and the peak memory and CPU time of its first process and of all."""
    environment["JAVA_HOME"] = str(find_java_home())  # for spark-submit and plain pyspark
    environment["PYTHONDONTWRITEBYTECODE"] = ""  # an installed package has its bytecode
    cpu_seconds: dict[int, float] = {}
    started = time.perf_counter()
    driver_bytes = 0
    total_bytes = 0
    process = psutil.Popen(
        list(map(str, command)),
        env=os.environ | environment,
        stdout=subprocess.DEVNULL,
        cwd=directory,
    )
    while (status := process.poll()) is None:
        with suppress(psutil.Error):
            driver_bytes = max(driver_bytes, process.memory_info().rss)
            processes = [process, *process.children(True)]
            total_bytes = max(total_bytes, sum(p.memory_info().rss for p in processes))
            cpu_seconds |= {p.pid: sum(p.cpu_times()[:2]) for p in processes}
        time.sleep(min(0.25, 0.01 * (time.perf_counter() - started)))
    if status:
        raise RuntimeError(f"{command} ended with status {status}")
    return {
        "seconds": time.perf_counter() - started,
        "driver_gb": driver_bytes / 2**30,
        "all_gb": total_bytes / 2**30,
        "driver_cpu_seconds": cpu_seconds.get(process.pid, 0),
        "all_cpu_seconds": sum(cpu_seconds.values()),
    }


def read_stage_seconds(warehouse: Path) -> dict[str, float]:
    runs = read_table(warehouse, "runs").sort_values("started")
    return dict(zip(runs["stage"], runs["seconds"], strict=True))


def format_set_options(settings: dict[str, Any]) -> list[str]:
    return [
        part for key, value in settings.items() for part in ("--set", f"{key}={json.dumps(value)}")
    ]


def build_dtm_warehouse(name: str, source: Path, config: str = "default", **settings: Any) -> Path:
    """Build a warehouse up to its DTM, and return its path."""
    from cbtext_spark import Project

    project = Project(WORK_DIRECTORY / name, config, settings, quiet=True)
    project.ingest(source, replace=True)
    project.dtm()
    return WORK_DIRECTORY / name
