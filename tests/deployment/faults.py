"""Kills the driver at seeded moments of `run`, `update` and `remove`, and compares the tables with
those of the same commands without kills.

python -m tests.deployment.faults --kills 20
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from cbtext_spark import demo
from cbtext_spark.pipeline import MAIN_STAGES
from tests.servers import wait_until
from tests.support import CBTEXT, ONE_CELL, assert_frames_equal, read_table, write_rows

PUBLICATION = "publication"
RUN_PHASES = [*(stage.name for stage in MAIN_STAGES), PUBLICATION]
CHANGE_PHASES = [phase for phase in RUN_PHASES if phase not in ("grid", "labels")]


def build_run_arguments(speeches_csv):
    settings = ONE_CELL | {"topics.k": [3, 4, 6]}
    return ["run", speeches_csv, *(f"--set={key}={value}" for key, value in settings.items())]


def build_command(arguments, warehouse):
    return [*CBTEXT, *map(str, arguments), "-w", str(warehouse)]


def read_json(path):
    with suppress(FileNotFoundError):
        return json.loads(path.read_text())
    return {}


def list_finished_stages(warehouse):
    """Return the stages that the uncommitted transaction has finished."""
    manifest = read_json(warehouse / "_pending/checkpoint.json").get("manifest", {})
    return [
        entry["stage"] for entry in manifest.get("unlogged_runs", []) if entry["status"] == "done"
    ]


def is_publishing(warehouse):
    return bool(read_json(warehouse / "_cbtext.json").get("pending_writes"))


def wait_for_phase(process, warehouse, phases, phase, change_count):
    """Wait until `phase` has changed the files `change_count` times, which targets its writes."""
    previous_files = None
    changes = -1
    while process.poll() is None:
        finished = list_finished_stages(warehouse)
        if phase == PUBLICATION:
            has_started = is_publishing(warehouse)
        else:
            has_started = set(phases[: phases.index(phase)]) <= set(finished)
        if has_started and process.children():
            files = {(root, name) for root, _, names in os.walk(warehouse) for name in names}
            changes = changes + (files != previous_files)
            previous_files = files
            if changes >= change_count or phase in finished:
                return
        time.sleep(0.002)
    raise AssertionError(f"the command ended with status {process.returncode} before {phase}")


def run_with_kills(arguments, warehouse, phases, kill_phases, rng):
    """Kill the command once in each of `kill_phases`, and then let it finish."""
    command = build_command(arguments, warehouse)
    orphans = []
    for phase in kill_phases:
        if is_publishing(warehouse):  # the last kill came after the commit, and a retry may be done
            break
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_for_phase(process, warehouse, phases, phase, change_count := rng.randint(0, 4))
        orphans += process.children(recursive=True)
        process.kill()
        process.wait()
        print(f"killed {arguments[0]} in {phase} after {change_count} changes", flush=True)
    subprocess.run(command, check=True, capture_output=True)

    def have_exited():
        return not any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in orphans)

    # A retry that only publishes can end before the killed driver's JVM has shut down.
    wait_until(have_exited, timeout_seconds=30)


def assert_warehouses_equal(expected, actual):
    for log in expected.glob("*/_delta_log"):
        if (name := log.parent.name) != "runs":
            tables = read_table(expected, name), read_table(actual, name)
            assert_frames_equal(*tables, ignore=["fit_seconds"], check_exact=True)
    assert sorted(read_table(actual, "runs")["stage"]) == sorted(
        read_table(expected, "runs")["stage"]
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    change_kills = options.kills // 4
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        reference = directory / "reference"
        killed = directory / "killed"

        def compare_command(arguments, phases, kill_count):
            subprocess.run(build_command(arguments, reference), check=True, capture_output=True)
            stages = phases[:-1]
            kill_phases = [
                stages[n * len(stages) // (kill_count - 1)] for n in range(kill_count - 1)
            ]
            run_with_kills(arguments, killed, phases, [*kill_phases, PUBLICATION], rng)
            assert_warehouses_equal(reference, killed)

        speeches = write_rows(directory / "speeches.csv", demo.generate_speeches())
        compare_command(build_run_arguments(speeches), RUN_PHASES, options.kills - 2 * change_kills)
        new_speeches = write_rows(directory / "new.csv", demo.generate_speeches(seed=1)[:20])
        compare_command(["update", new_speeches], CHANGE_PHASES, change_kills)
        doc_ids = read_table(reference, "documents")["doc_id"][:3]
        compare_command(["remove", *doc_ids], CHANGE_PHASES, change_kills)
    print("After every command, each table equals that of the command without kills.")


if __name__ == "__main__":
    main()
