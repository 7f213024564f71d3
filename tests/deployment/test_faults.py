import random
import resource
import shutil
import signal
import subprocess

import psutil

from cbtext_spark import demo
from tests.deployment import faults
from tests.servers import wait_until
from tests.support import (
    CBTEXT,
    assert_frames_equal,
    open_project,
    read_table,
    run_cbtext,
    write_rows,
)


def test_a_killed_run_resumes_to_the_same_tables(demo_warehouse, speeches_csv, tmp_path):
    arguments = faults.build_run_arguments(speeches_csv)
    killed = tmp_path / "killed"
    faults.run_with_kills(
        arguments, killed, faults.RUN_PHASES, ["grid", faults.PUBLICATION], random.Random(0)
    )
    faults.assert_warehouses_equal(demo_warehouse, killed)


def test_a_killed_update_resumes_to_the_same_tables(warehouse, tmp_path):
    killed = shutil.copytree(warehouse, tmp_path / "killed")
    new_speeches = write_rows(tmp_path / "new.csv", demo.generate_speeches(seed=1)[:5])
    open_project(warehouse).update(new_speeches)
    faults.run_with_kills(
        ["update", new_speeches],
        killed,
        faults.CHANGE_PHASES,
        [faults.PUBLICATION],
        random.Random(0),
    )
    faults.assert_warehouses_equal(warehouse, killed)


def test_one_writer_on_loopback_that_stops_on_ctrl_c(warehouse):
    command = [*CBTEXT, "grid", "-w", warehouse, "--set", "topics.engine=mllib"]
    with psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as writer:

        def list_process_values(attribute):  # as_dict gives None for a zombie
            processes = (psutil.Process(writer.pid), *writer.children(recursive=True))
            return [item for p in processes for item in p.as_dict([attribute])[attribute] or []]

        wait_until(lambda: "cbtext_spark.worker_daemon" in list_process_values("cmdline"))
        sockets = wait_until(lambda: list_process_values("net_connections"))
        descendants = writer.children(recursive=True)
        second = run_cbtext("index", "-w", warehouse)
        writer.send_signal(signal.SIGINT)
        assert "Traceback" not in writer.communicate(timeout=30)[1]
        assert writer.returncode == 130
    assert second.returncode == 75
    assert "Another cbtext command" in second.stderr
    listening = {s.laddr.ip for s in sockets if s.status == psutil.CONN_LISTEN}
    assert listening
    assert listening <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    wait_until(
        lambda: all(not p.is_running() or p.status() == psutil.STATUS_ZOMBIE for p in descendants),
        10,
    )
    assert open_project(warehouse).status()["settings"]["topics"]["engine"] == "fanout"


def test_ctrl_c_while_spark_starts_leaves_no_jvm(warehouse):
    command = [*CBTEXT, "dtm", "-w", warehouse, "--set", "dtm.min_df=3"]
    with psutil.Popen(command, stderr=subprocess.PIPE) as process:
        wait_until(process.children)
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=30)  # an orphaned JVM would hold the pipe open
    assert process.returncode == 130


def test_a_failed_write_leaves_the_last_tables_readable(warehouse, demo_warehouse):
    def limit_file_size():  # larger writes fail as on a full disk
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    larger = write_rows(warehouse.parent / "larger.csv", demo.generate_speeches(per_month=12))
    process = run_cbtext("ingest", larger, "-w", warehouse, "--replace", preexec_fn=limit_file_size)
    assert process.returncode == 1
    assert "File too large" in process.stderr
    assert "Traceback" not in process.stderr
    assert_frames_equal(read_table(demo_warehouse, "documents"), read_table(warehouse, "documents"))
    assert "failed" in run_cbtext("status", "-w", warehouse).stdout
