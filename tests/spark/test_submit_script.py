"""The bundle's script, with a spark-submit that records its arguments."""

import json
import shutil
import subprocess

import pytest

from tests.support import ROOT

SPARK_SUBMIT = """#!/bin/bash
printf '%s\\n' "$@" >"$SPARK_HOME/arguments"
echo "a log line"
while [ $# -gt 0 ]; do [ "$1" = --result-file ] && echo '{"exit_status": 0, "ran": []}' >"$2"; shift; done
[ -z "$FAILURE" ] || { echo "$FAILURE" >&2; exit 1; }
"""


@pytest.fixture
def submit(tmp_path):
    for name in ("bin", "jars", "environment"):
        (tmp_path / name).mkdir()
    for name in ("jars/delta.jar", "environment-1.tar.gz"):
        (tmp_path / name).touch()
    (tmp_path / "bin/spark-submit").write_text(SPARK_SUBMIT)
    (tmp_path / "bin/spark-submit").chmod(0o755)
    script = shutil.copy(ROOT / "cbtext_spark/spark/submit.sh", tmp_path)

    def run_script(*arguments, failure=""):
        environment = {"SPARK_HOME": tmp_path, "PATH": "/usr/bin:/bin", "FAILURE": failure}
        process = subprocess.run(
            ["bash", script, *arguments],
            env=environment,
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        return process, (tmp_path / "arguments").read_text().splitlines()

    return run_script


@pytest.mark.parametrize(
    "options",
    [
        ["--jars", "own.jar", "--archives", "own.zip"],
        ["--jars=own.jar", "--archives=own.zip"],
        ["--conf", "spark.jars=own.jar", "--conf=spark.archives=own.zip"],
        ["--properties-file", "own.conf"],
    ],
)
def test_a_users_files_join_the_bundles(submit, tmp_path, options):
    (tmp_path / "own.conf").write_text(
        "spark.jars  own.jar\nspark.archives=own.zip\nspark.jars.ivy x"
    )
    _, arguments = submit("--staged", "hdfs:///b/", *options, "--", "run", "a b")
    assert arguments.count("--jars") == arguments.count("--archives") == 1
    assert "own.jar,hdfs:///b/jars/delta.jar" in arguments
    assert "hdfs:///b/environment-1.tar.gz#environment,own.zip" in arguments
    assert arguments[-2:] == ["run", "a b"]


def test_json_is_alone_on_standard_output(submit):
    process, _ = submit("--", "run", "--json")
    assert json.loads(process.stdout) == {"exit_status": 0, "ran": []}
    assert "a log line" in process.stderr


@pytest.mark.parametrize(
    ("failure", "status"), [("User application exited with status 2", 2), ("lost", 1)]
)
def test_cluster_mode_has_the_commands_status(submit, failure, status):
    process, _ = submit("--deploy-mode", "cluster", "--", "run", "--json", failure=failure)
    assert json.loads(process.stdout)["exit_status"] == process.returncode == status
