"""Makes the disk, then the object store, fail during a run that replaces a warehouse's tables.

python -m tests.deployment.outages
"""

import json
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import psutil

from cbtext_spark import demo
from tests import servers
from tests.deployment import faults
from tests.support import assert_frames_equal, read_table, write_rows

REFIT = ["--set", "dtm.held_out=0.2"]
PIPES = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}


def assert_fails_without_traceback(process):
    started = time.monotonic()
    stderr = process.communicate(timeout=1500)[1]
    print(f"Stopped after {time.monotonic() - started:.0f} s:\n{stderr}", flush=True)
    assert process.returncode == 1
    assert "cbtext failed" in stderr
    assert "Traceback" not in stderr


def assert_tables_equal(expected, actual, **options):
    for log in expected.glob("*/_delta_log"):
        if (name := log.parent.name) != "runs":
            tables = read_table(expected, name), read_table(actual, name, **options)
            assert_frames_equal(*tables, ignore=["fit_seconds"], check_exact=True)


def simulate_full_disk(arguments, warehouse, before, after):
    shutil.copytree(before, warehouse)
    command = faults.build_command([*arguments, *REFIT], warehouse)
    phases = faults.RUN_PHASES[faults.RUN_PHASES.index("dtm") :]
    for phase in ("dtm", "topics", "index"):
        process = psutil.Popen(command, **PIPES)
        servers.wait_until(
            lambda p=process: any(
                child.children() for child in p.children() if child.name() == "java"
            )
        )
        faults.wait_for_phase(process, warehouse, phases, phase, 0)
        for member in (process, *process.children(recursive=True)):
            member.rlimit(psutil.RLIMIT_FSIZE, (0, 0))  # every write to a file now fails
        assert_fails_without_traceback(process)
        assert_tables_equal(before, warehouse)
    subprocess.run(command, check=True, capture_output=True)
    assert_tables_equal(after, warehouse)


def simulate_store_outage(arguments, store_directory, before, after):
    command = faults.build_command(arguments, "s3a://speeches/warehouse")

    def has_finished_dtm():
        checkpoint = client.get_object(Bucket="speeches", Key="warehouse/_pending/checkpoint.json")
        return json.load(checkpoint["Body"])["manifest"]["unlogged_runs"]

    store_directory.mkdir()
    with servers.start_object_store(store_directory) as (keys, client):
        subprocess.run(command, env=os.environ | keys, check=True, capture_output=True)
        process = psutil.Popen([*command, *REFIT], env=os.environ | keys, **PIPES)
        servers.wait_until(has_finished_dtm, 300)
        time.sleep(1)
    assert_fails_without_traceback(process)
    with servers.start_object_store(store_directory) as (keys, client):
        servers.wait_until(has_finished_dtm)
        options = {"storage_options": keys | {"AWS_ALLOW_HTTP": "true"}}
        assert_tables_equal(before, "s3://speeches/warehouse", **options)
        subprocess.run([*command, *REFIT], env=os.environ | keys, check=True, capture_output=True)
        assert_tables_equal(after, "s3://speeches/warehouse", **options)


def main():
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        arguments = faults.build_run_arguments(
            write_rows(directory / "speeches.csv", demo.generate_speeches())
        )
        before = directory / "before"
        after = directory / "after"
        subprocess.run(faults.build_command(arguments, before), check=True, capture_output=True)
        shutil.copytree(before, after)
        subprocess.run(
            faults.build_command([*arguments, *REFIT], after), check=True, capture_output=True
        )
        simulate_full_disk(arguments, directory / "full", before, after)
        simulate_store_outage(arguments, directory / "store", before, after)
    print("After each outage every table was unchanged, and a rerun equalled a run without outage.")


if __name__ == "__main__":
    main()
