import json
import os
import subprocess
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest
from typer.main import get_command

from cbtext_spark.cli import app
from cbtext_spark.cli.results import format_json
from cbtext_spark.io.filesystem import LocalFileSystem
from cbtext_spark.warehouse.lock import acquire_writer_lock
from tests.support import CBTEXT, open_project, read_table, run_cbtext


def parse_strictly(text):
    return json.loads(text, parse_constant=pytest.fail)


def test_every_command_takes_both_options():
    for name, command in get_command(app).commands.items():
        options = {option for parameter in command.params for option in parameter.opts}
        assert {"--json", "--result-file"} <= options, name


def test_missing_values_are_null():
    result = {"a": float("nan"), "b": np.int64(1), "rows": pd.DataFrame({"x": [1.5, None]})}
    expected = {"a": None, "b": 1, "rows": [{"x": 1.5}, {"x": None}]}
    assert parse_strictly(format_json(result)) == expected


def test_the_version_is_the_packages():
    assert run_cbtext("--version").stdout == f"cbtext {version('cbtext-spark')}\n"


@pytest.mark.parametrize(
    ("arguments", "key"),
    [
        (["show", "topics"], "rows"),
        (["series", "--out", "series.csv"], "rows"),
        (["search", "inflation"], "rows"),
        (["explain", "--bank", "Bank of Arcadia", "--month", "2020-03"], "documents"),
        (["export", "topics", "--to", "topics.csv"], "row_count"),
        (["label", "--out", "labels.csv"], "topics"),
        (["status"], "last_success"),
        (["doctor", "--java-home"], "java_home"),
    ],
)
def test_a_command_prints_one_object(cli, demo_warehouse, tmp_path, monkeypatch, arguments, key):
    monkeypatch.chdir(tmp_path)
    output = cli(*arguments, "-w", demo_warehouse, "--json", "--result-file", "out/result.json")
    result = parse_strictly(output)
    assert result["exit_status"] == 0
    assert result[key]
    assert (tmp_path / "out/result.json").read_text() == output


@pytest.mark.integration
@pytest.mark.parametrize(
    ("arguments", "message"), [(["status"], "run"), (["status", "--unknown"], "command line")]
)
def test_a_failure_prints_one_object(tmp_path, arguments, message):
    process = run_cbtext(*arguments, "--json", "--result-file=result.json", cwd=tmp_path)
    result = parse_strictly(process.stdout)
    assert result["exit_status"] == process.returncode == 2
    assert message in result["error"]
    assert (tmp_path / "result.json").read_text() == process.stdout


def test_a_busy_warehouse_has_its_own_status(warehouse):
    with acquire_writer_lock(LocalFileSystem(), str(warehouse)):
        process = run_cbtext("index", "-w", warehouse, "--json")
    assert parse_strictly(process.stdout)["exit_status"] == process.returncode == 75


def test_an_unresolvable_host_name_leaves_the_object_whole(spark, speeches_csv, tmp_path):
    if os.geteuid():
        pytest.skip("only root can make a namespace")
    setup = 'ip link set lo up && hostname unresolvable.invalid && exec "$@"'
    command = [*CBTEXT, "ingest", speeches_csv, "--dry-run", "--json"]
    process = subprocess.run(
        ["unshare", "--net", "--uts", "sh", "-c", setup, "sh", *command],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert parse_strictly(process.stdout)["ingest"]["documents"] == 432


def test_only_a_success_moves_the_time_of_the_last_one(warehouse):
    project = open_project(warehouse)
    (warehouse / "_last_success").write_text("2000-01-01T00:00:00+00:00")
    with pytest.raises(Exception, match="Nothing is at"):
        project.update("missing.csv")
    assert project.status()["last_success"].startswith("2000")
    assert project.index()["ran"] == []
    assert pd.Timestamp(project.status()["last_success"]).year > 2000


def test_the_content_fingerprint_follows_the_documents(warehouse):
    project = open_project(warehouse)
    before = project.summary()["ingest"]["content"]
    assert project.index()["ingest"]["content"] == before
    doc_id = read_table(warehouse, "documents")["doc_id"][0]
    assert project.remove([doc_id])["ingest"]["content"] != before
