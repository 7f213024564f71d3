"""The bundle on Hadoop's own mini cluster, with its warehouse on HDFS."""

import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from cbtext_spark import demo
from cbtext_spark.spark import jars
from cbtext_spark.spark.java import find_java_home
from tests import servers, support
from tests.deployment import faults
from tests.deployment.namespaces import open_network_namespace

HADOOP_JARS = support.ROOT / ".tools/hadoop"
COORDINATES = (
    "org.apache.hadoop:hadoop-client-minicluster:3.3.4",
    "org.slf4j:slf4j-reload4j:1.7.36",
    "org.slf4j:slf4j-api:1.7.36",
    "ch.qos.reload4j:reload4j:1.2.22",
    "org.bouncycastle:bcpkix-jdk15on:1.60",
    "org.bouncycastle:bcprov-jdk15on:1.60",
    "javax.xml.bind:jaxb-api:2.2.11",
    "javax.activation:activation:1.1.1",
    "junit:junit:4.13.2",
)
WAREHOUSE = "hdfs:///warehouse"


def build_class_path():
    HADOOP_JARS.mkdir(parents=True, exist_ok=True)
    for coordinate in COORDINATES:
        if not (HADOOP_JARS / jars.get_jar_path(coordinate).name).exists():
            command = jars._build_ivy_command(coordinate, HADOOP_JARS)
            subprocess.run(command, cwd=HADOOP_JARS, check=True, capture_output=True)
    spark_jars = jars.get_spark_home() / "jars"
    patterns = ("hadoop-client-*", "commons-logging-*", "snappy-java-*")
    client_jars = [path for pattern in patterns for path in spark_jars.glob(pattern)]
    return os.pathsep.join(map(str, [*HADOOP_JARS.glob("*.jar"), *client_jars]))


class Cluster:
    def __init__(self, directory, prefix):
        self.directory = directory
        self.prefix = prefix
        self.environment = {
            "PATH": "/usr/bin:/bin",
            "JAVA_HOME": str(find_java_home()),
            "SPARK_HOME": str(jars.get_spark_home()),
            "HADOOP_CONF_DIR": str(directory / "conf"),
            "JAVA_TOOL_OPTIONS": os.environ["JAVA_TOOL_OPTIONS"],
        }

    def run_command(self, *command):
        options = {"env": self.environment, "cwd": self.directory, "timeout": 900}
        return subprocess.run([*self.prefix, *command], capture_output=True, text=True, **options)

    def run_dfs(self, *arguments):
        shell = [jars.get_spark_home() / "bin/spark-class", "org.apache.hadoop.fs.FsShell"]
        process = self.run_command(*shell, *arguments)
        assert process.returncode == 0, process.stderr
        return process.stdout

    def submit_command(self, deploy_mode, *arguments):
        options = ["--staged", "hdfs:///bundle", "--master", "yarn", "--deploy-mode", deploy_mode]
        options += ["--num-executors", "1", "--executor-memory", "1g", "--driver-memory", "1g"]
        options += ["--conf", f"spark.yarn.jars=local:{jars.get_spark_home()}/jars/*"]
        options += ["--conf", "spark.sql.shuffle.partitions=2", "--conf", "spark.ui.enabled=false"]
        return self.run_command("bundle/submit.sh", *options, "--", *arguments, "-w", WAREHOUSE)


@pytest.fixture(scope="module")
def cluster():
    class_path = build_class_path()
    with TemporaryDirectory() as name, open_network_namespace() as prefix:
        directory = Path(name)
        (directory / "conf").mkdir()
        assert (
            support.run_cbtext("bundle", "--out", directory / "bundle", "--no-s3").returncode == 0
        )
        source = Path(__file__).with_name("MiniCluster.java")
        compiler = [support.find_program("javac"), "--release", "17", "-cp", class_path]
        subprocess.run([*compiler, "-proc:none", "-d", directory, source], check=True)
        java = [find_java_home() / "bin/java", "--add-opens=java.base/java.lang=ALL-UNNAMED"]
        command = [*prefix, *java, "-cp", f"{class_path}:{directory}", "MiniCluster"]
        cluster = Cluster(directory, prefix)
        log = directory / "log"
        options = {"cwd": directory, "env": cluster.environment, "stderr": log.open("w")}
        with servers.run_process(command, **options):
            servers.wait_until(
                lambda: any((directory / "conf").iterdir()) or 'thread "main"' in log.read_text()
            )
            assert any((directory / "conf").iterdir()), log.read_text()
            cluster.run_dfs("-put", "bundle", "/bundle")
            yield cluster


def test_a_run_in_client_mode_and_an_update_in_cluster_mode_equal_local_mode(
    cluster, warehouse, speeches_csv, tmp_path
):
    new_speeches = support.write_rows(tmp_path / "new.csv", demo.generate_speeches(seed=1)[:5])
    cluster.run_dfs("-put", speeches_csv, new_speeches, "/")
    run = cluster.submit_command(
        "client", *faults.build_run_arguments("hdfs:///speeches.csv"), "--json"
    )
    assert run.returncode == 0, run.stderr[-5000:]
    assert json.loads(run.stdout)["ingest"]["documents"] == 432
    assert " INFO " not in run.stderr
    update = cluster.submit_command(
        "cluster", "update", "hdfs:///new.csv", "--result-file", "hdfs:///result"
    )
    assert update.returncode == 0, update.stderr[-5000:]
    assert json.loads(cluster.run_dfs("-cat", "/result"))["update"]["documents"] == 5
    cluster.run_dfs("-get", "/warehouse", tmp_path / "copy")
    support.open_project(warehouse).update(new_speeches)
    for name in ("sentiment_index", "topic_terms", "document_topics", "document_themes"):
        tables = (support.read_table(w, name) for w in (warehouse, tmp_path / "copy"))
        support.assert_frames_equal(*tables, ignore=["made_by"], atol=1e-6)


def test_bad_input_in_cluster_mode_is_tried_once_and_has_status_2(cluster):
    process = cluster.submit_command(
        "cluster", "run", "hdfs:///missing", "--result-file", "hdfs:///failure"
    )
    assert process.returncode == 2, process.stderr[-5000:]
    assert "Nothing is at" in json.loads(cluster.run_dfs("-cat", "/failure"))["error"]
    attempts = {path.name.split("_")[3] for path in cluster.directory.rglob("container_*")}
    assert attempts == {"01"}
