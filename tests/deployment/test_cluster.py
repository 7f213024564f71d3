"""The bundle on two workers that have no Python 3.14, from S3 to S3, then to PostgreSQL."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack

import numpy as np
import pytest

from cbtext_spark.io.filesystem import S3FileSystem
from cbtext_spark.measures.embed.embeddings import normalize_vectors
from cbtext_spark.measures.embed.stage import DEFAULT_ENCODER
from cbtext_spark.measures.embed.vectors import embed_query
from cbtext_spark.measures.pretrained.distribution import prepare_model
from cbtext_spark.measures.pretrained.loading import ENCODER
from cbtext_spark.measures.pretrained.onnx_model import OnnxModel
from cbtext_spark.measures.pretrained.sources import resolve_source
from cbtext_spark.spark.jars import get_cache_directory
from tests import servers
from tests.support import ONE_CELL, ROOT, assert_frames_equal, read_table, run_cbtext

WAREHOUSE = "s3a://speeches/warehouse"
BODY = "We expect that prices will settle this year, and that firms will hire more of the young."
DOCUMENT_FILES = {
    "a [1] 100%.txt": f"Bank of Canada\n2 May 2012\n{BODY}",
    "b.md": f"date: 2013-05-02\nbank: BoC\n\n{BODY}",
    "table.txt": f"date\tbank\ttext\n2014-05-02\tBoC\t{BODY}",
}
COMMAND_SEQUENCE_SCRIPT = """
import json, runpy, sys
entry, commands = sys.argv[1:]
for sys.argv[1:] in json.loads(commands):
    try:
        runpy.run_path(entry, run_name="__main__")
    except SystemExit as end:
        assert not end.code
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    from huggingface_hub.constants import HF_HUB_CACHE

    directory = tmp_path_factory.mktemp("cluster")
    assert run_cbtext("bundle", "--out", directory / "bundle", "--extra", "onnx").returncode == 0
    with (
        servers.start_object_store(tmp_path_factory.mktemp("store")) as (keys, client),
        servers.start_standalone_cluster(directory) as (url, environment, workers),
        ExitStack() as jobs,
    ):

        def submit_commands(*commands):
            """Run all `commands` in one application, since extracting the bundle takes a minute."""
            (script := directory / "command_sequence.py").write_text(COMMAND_SEQUENCE_SCRIPT)
            options = ["--master", url, "--properties-file", ROOT / "conf/standalone.conf"]
            options += ["--conf", "spark.ui.enabled=false", script]
            variables = {
                "CBTEXT_JDBC_PASSWORD": servers.PASSWORD,
                "CBTEXT_WAREHOUSE": WAREHOUSE,
                "CBTEXT_CACHE": str(get_cache_directory()),
                "HF_HUB_CACHE": HF_HUB_CACHE,
                "HF_HUB_OFFLINE": "1",
            }
            command = [directory / "bundle/submit.sh", *options, "--", json.dumps(commands)]
            pipes = {
                "stdout": subprocess.PIPE,
                "stderr": (directory / "log").open("w"),
                "text": True,
            }
            return jobs.enter_context(
                servers.run_process(
                    command, env=environment | keys | variables, cwd=directory, **pipes
                )
            )

        def wait_for_output(process):
            output = process.communicate(timeout=600)[0]
            assert process.returncode == 0, output + (directory / "log").read_text()[-5000:]
            assert servers.PASSWORD not in output + (directory / "log").read_text()
            return output

        yield submit_commands, wait_for_output, keys, client, workers


def test_the_main_job_survives_a_lost_executor_and_equals_a_local_run(
    cluster, demo_warehouse, speeches_csv, database, tmp_path, monkeypatch
):
    submit_commands, wait_for_output, keys, client, workers = cluster
    client.upload_file(str(speeches_csv), "speeches", "input/speeches.csv")
    for name, text in DOCUMENT_FILES.items():
        client.put_object(Bucket="speeches", Key=f"files/{name}", Body=text.encode())
    settings = ONE_CELL | {"topics.k": [3, 4, 6]}
    set_options = [part for key, value in settings.items() for part in ("--set", f"{key}={value}")]
    url, connection = database
    # Converted here, so the bundle needs no PyTorch.
    model = OnnxModel(prepare_model(resolve_source(DEFAULT_ENCODER), ENCODER))
    job = submit_commands(
        ["run", "s3a://speeches/input", *set_options],
        ["export", "sentiment_index", "--to", url, "--into", "from_cluster"],
        [
            "grid",
            "--set",
            "topics.engine=mllib",
            "--set",
            "topics.k=[5]",
            "--set",
            "topics.noise_seeds=1",
        ],
        ["embed", "--method", "sentence", "--since", "2021-12-01"],
        ["ingest", "s3a://speeches/files", "--dry-run", "--json"],
    )

    def has_grid_started():
        checkpoint = client.get_object(Bucket="speeches", Key="warehouse/_pending/checkpoint.json")
        return "dtm" in json.load(checkpoint["Body"])["manifest"]["stages"]

    servers.wait_until(lambda: job.poll() is not None or has_grid_started(), 400)
    assert job.poll() is None, wait_for_output(job)
    time.sleep(2)
    [executor] = [
        c
        for c in workers[0].children()
        if "--executor-id" in (c.as_dict(["cmdline"])["cmdline"] or [])
    ]
    mapped_files = servers.wait_until(
        lambda: [m.path for python in executor.children() for m in python.memory_maps()]
    )
    assert any(path.endswith("environment/bin/python3.14") for path in mapped_files)
    prefixes = tuple(os.path.realpath(path) + "/" for path in (sys.prefix, sys.base_prefix))
    assert not [path for path in mapped_files if path.startswith(prefixes)]
    executor.kill()
    second_writer = run_cbtext("index", "-w", WAREHOUSE, env=os.environ | keys)
    assert second_writer.returncode == 75
    assert "Another cbtext command" in second_writer.stderr
    output = wait_for_output(job)
    preview = json.loads(output[output.rindex('{\n "exit_status"') :])["ingest"]
    assert {bank: row[0] for bank, row in preview["banks"].items()} == {"Bank of Canada": 3}

    # With an invalid heap size, a JVM would fail to start.
    environment = os.environ | keys | {"CBTEXT_MEMORY": "invalid"}
    arguments = "show", "vocabulary", "--json", "--columns", "term,doc_freq", "-w"
    remote, local = (
        run_cbtext(*arguments, w, env=environment) for w in (WAREHOUSE, demo_warehouse)
    )
    assert json.loads(remote.stdout)["rows"] == json.loads(local.stdout)["rows"] != [], (
        remote.stderr
    )

    for name, value in keys.items():
        monkeypatch.setenv(name, value)
    path = S3FileSystem(WAREHOUSE).download("s3a://speeches/input/speeches.csv", tmp_path)
    assert path.read_bytes() == speeches_csv.read_bytes()

    def read_remote_table(name):
        return read_table(
            "s3://speeches/warehouse", name, storage_options=keys | {"AWS_ALLOW_HTTP": "true"}
        )

    for name in ("sentiment_index", "topic_terms", "document_topics"):
        assert_frames_equal(read_table(demo_warehouse, name), read_remote_table(name))

    vectors = read_remote_table("document_vectors").merge(
        read_remote_table("documents"), on="doc_id"
    )
    assert len(vectors) == 6
    for row in vectors.itertuples():
        assert normalize_vectors(embed_query(model, row.clean_text)) @ row.vector > 0.9999

    loaded = connection.execute("SELECT count(*), sum(value) FROM from_cluster").fetchone()
    assert loaded == pytest.approx(
        (len(index := read_remote_table("sentiment_index")), index["value"].sum())
    )

    assert read_remote_table("grid")["engine"].tolist() == ["mllib"]
    np.testing.assert_allclose(
        read_remote_table("grid")["perplexity"],
        read_table(demo_warehouse, "grid")["perplexity"].min(),
        rtol=0.05,
    )
