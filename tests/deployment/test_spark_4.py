"""The same code on Spark 4, which .ci/run installs in .tools/spark-4."""

import json
import os
import pickle
import shutil
import subprocess
import sys

import pandas as pd
import pytest

from cbtext_spark import demo, score_text
from cbtext_spark.tokens.stop_words import load_stop_words
from tests import servers, support
from tests.deployment import faults
from tests.deployment.namespaces import open_network_namespace
from tests.support import assert_frames_equal, open_project, read_table

SPARK_4 = support.ROOT / ".tools/spark-4"
SCRIPT = """
import json, pickle, sys
from pathlib import Path
from pyspark.ml import PipelineModel
from cbtext_spark import start_session
from cbtext_spark.api import SummaryProject
from cbtext_spark.tokens.stop_words import load_stop_words

settings, speeches, url, pipeline = json.loads(sys.argv[1])
spark = start_session(postgresql=True)
SummaryProject("new", settings=settings).run(speeches)
moved = SummaryProject("moved")
moved.update("update.csv")
moved.export("sentiment_index", url, into="from_spark_4")
SummaryProject("mllib", settings={"topics.engine": "mllib", "topics.noise_seeds": 1, "topics.k": [4]}).grid()
documents = spark.read.format("delta").load(str(Path("new/documents").resolve()))
result = {
    "versions": (spark.version, spark._jvm.System.getProperty("java.specification.version")),
    "stop_words": load_stop_words(),
    "compact": SummaryProject("small").compact(keep_hours=0.001),
    "rows": PipelineModel.load(pipeline).transform(documents.drop("clean_text")).collect(),
}
Path("result.pickle").write_bytes(pickle.dumps(result))
"""
COMPARED_TABLES = ("documents", "tokens", "topic_terms", "document_topics", "sentiment_index")


def build_environment():
    environment = {k: v for k, v in os.environ.items() if k not in ("JAVA_HOME", "SPARK_HOME")}
    paths = os.pathsep.join([str(SPARK_4), str(support.ROOT)])
    return environment | {"PYTHONPATH": paths, "CBTEXT_JDBC_PASSWORD": servers.PASSWORD}


@pytest.fixture(scope="module")
def spark_4(tmp_path_factory, demo_warehouse, demo_pipeline, speeches_csv, database):
    """The directory in which `SCRIPT` has run, and its result."""
    if not SPARK_4.exists():
        support.skip_or_fail(f"Spark 4 is not installed in {SPARK_4}")
    directory = tmp_path_factory.mktemp("spark-4")
    for name in ("moved", "mllib"):
        shutil.copytree(demo_warehouse, directory / name)
    support.write_rows(directory / "update.csv", demo.generate_speeches(seed=1)[:5])
    for row_count in (4, 2):
        rows = pd.DataFrame(demo.generate_speeches()[:row_count])
        open_project(directory / "small").ingest(rows, replace=True)
    settings = support.ONE_CELL | {"topics.k": [3, 4, 6]}
    arguments = json.dumps([settings, str(speeches_csv), database[0], str(demo_pipeline[2])])
    environment = build_environment()
    command = [sys.executable, "-c", SCRIPT, arguments]
    process = subprocess.run(
        command, cwd=directory, env=environment, capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr[-8000:]
    return directory, pickle.loads((directory / "result.pickle").read_bytes())


def assert_warehouses_equal(first, second):
    for name in COMPARED_TABLES:
        assert_frames_equal(read_table(first, name), read_table(second, name), ignore=["made_by"])


def test_the_main_job_equals_spark_3s(spark_4, demo_warehouse):
    directory, result = spark_4
    assert result["versions"] == ("4.3.0", "25")
    assert result["stop_words"] == load_stop_words()
    assert_warehouses_equal(directory / "new", demo_warehouse)
    for warehouse, expected in ((directory / "new", "built-in"), (demo_warehouse, "spark-nlp")):
        assert read_table(warehouse, "runs")["implementation"].dropna().tolist() == [expected]


def test_a_warehouse_moves_in_both_directions(spark_4, tmp_path):
    directory, _ = spark_4
    returned = shutil.copytree(directory / "new", tmp_path / "returned")
    open_project(returned).update(directory / "update.csv")
    support.assert_tables_match_documents(returned, 437)
    assert_warehouses_equal(returned, directory / "moved")


def test_export_mllib_and_compact(spark_4, demo_warehouse, database):
    directory, result = spark_4
    index = read_table(directory / "moved", "sentiment_index")
    loaded = database[1].execute("SELECT count(*), sum(value) FROM from_spark_4").fetchone()
    assert loaded == pytest.approx((len(index), index["value"].sum()))
    [cell] = read_table(directory / "mllib", "grid").query("engine == 'mllib'")["perplexity"]
    assert cell == pytest.approx(read_table(demo_warehouse, "grid")["perplexity"].min(), rel=0.05)
    assert result["compact"]["files"] < result["compact"]["files_before"]
    assert len(read_table(directory / "small", "documents")) == 2


def test_a_saved_pipeline_loads_in_a_new_process(spark_4, demo_warehouse):
    support.assert_equals_warehouse(spark_4[1]["rows"], demo_warehouse)


@pytest.mark.integration
def test_the_private_api_works():
    if not SPARK_4.exists():
        support.skip_or_fail(f"Spark 4 is not installed in {SPARK_4}")
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "tests/spark/test_jvm.py",
        "tests/spark/test_batches.py",
    ]
    process = subprocess.run(
        command, cwd=support.ROOT, env=build_environment(), capture_output=True, text=True
    )
    assert process.returncode == 0, process.stdout[-8000:]


def test_a_standalone_cluster_equals_local_mode(demo_warehouse, speeches_csv, tmp_path):
    java_home = support.run_cbtext("doctor", "--java-home", env=build_environment()).stdout.strip()
    options = ["--out", tmp_path / "bundle", "--spark-version", "4.3", "--no-s3"]
    assert support.run_cbtext("bundle", *options).returncode == 0
    cluster = servers.start_standalone_cluster(tmp_path, SPARK_4 / "pyspark", java_home)
    with cluster as (url, environment, _):
        command = [tmp_path / "bundle/submit.sh", "--master", url, "--total-executor-cores", "1"]
        command += ["--conf", "spark.ui.enabled=false", "--conf", "spark.sql.shuffle.partitions=2"]
        command += ["--", *faults.build_run_arguments(speeches_csv), "--json"]
        process = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
    assert json.loads(process.stdout)["exit_status"] == 0, process.stderr[-5000:]
    assert_warehouses_equal(tmp_path / "warehouse", demo_warehouse)


CONNECT_SCRIPT = """
import json
from pyspark.sql import SparkSession
from cbtext_spark import Project, UserError, ml
spark = SparkSession.builder.remote("local[1]").config("spark.ui.enabled", "false").getOrCreate()
rows = spark.createDataFrame([["Inflation has risen sharply, and the outlook is weak."]], "text string")
for stage in (ml.TextCleaner(), ml.ToneScorer(minHits=1), ml.StanceScorer()):
    rows = stage.transform(rows)
messages = []
for call in (
    lambda: Project("w", spark=spark).ingest(rows),
    lambda: Project("w").ingest(rows.toPandas()),
    lambda: ml.TermTokenizer().fit(rows),
    lambda: ml.FanoutLDA().fit(rows),
):
    try:
        call()
    except UserError as error:
        messages.append(str(error))
print(json.dumps(rows.first().asDict() | {"messages": messages}))
"""


@pytest.mark.integration
def test_spark_connect_runs_three_stages_and_refuses_the_rest(tmp_path):
    environment = build_environment() | {"SPARK_HOME": str(SPARK_4 / "pyspark")}
    environment |= {"PYSPARK_PYTHON": sys.executable}
    with open_network_namespace() as prefix:
        command = [*prefix, sys.executable, "-c", CONNECT_SCRIPT]
        process = subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )
    assert process.returncode == 0, process.stderr[-5000:]
    result = json.loads(process.stdout.splitlines()[-1])
    expected = score_text(result["text"])
    assert (result["tone"], result["stance"]) == (expected["tone"], expected["stance"])
    assert ["Spark Connect" in message for message in result["messages"]] == [True] * 4
