"""Real servers on the loopback interface."""

import getpass
import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import boto3
import psutil
import psycopg

from cbtext_spark.spark.jars import get_spark_home
from cbtext_spark.spark.java import find_java_home
from tests.support import find_program

PASSWORD = "s3cret-p@ss"


def find_free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, timeout_seconds=90):
    deadline = time.monotonic() + timeout_seconds
    while True:
        try:
            if result := condition():
                return result
        except Exception:
            if time.monotonic() > deadline:
                raise
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.2)


@contextmanager
def run_process(command, **options):
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(list(map(str, command)), **quiet | options)
    try:
        yield process
    finally:
        for child in [*process.children(recursive=True), process] if process.is_running() else []:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        process.wait()


@contextmanager
def start_postgresql():
    """Yield the JDBC URL, without the password, and a connection."""
    programs = (
        Path(find_program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).resolve().parent
    )
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as directory:
        if user:
            shutil.chown(directory, user)
        Path(directory, "password").write_text(PASSWORD)
        port = find_free_port()
        options = {"user": user, "cwd": directory}
        setup = [
            "-D",
            "data",
            "-U",
            "feed",
            "--pwfile=password",
            "-A",
            "scram-sha-256",
            "-E",
            "UTF8",
            "-N",
        ]
        subprocess.run([programs / "initdb", *setup], check=True, capture_output=True, **options)
        with run_process(
            [programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", directory],
            **options,
        ):
            login = {"host": "127.0.0.1", "port": port, "user": "feed", "password": PASSWORD}
            with wait_until(
                lambda: psycopg.connect(dbname="postgres", autocommit=True, **login)
            ) as connection:
                yield f"jdbc:postgresql://127.0.0.1:{port}/postgres?user=feed", connection


@contextmanager
def start_mariadb():
    """Yield the JDBC URL, without the password, and a function that returns a query's output."""
    with tempfile.TemporaryDirectory() as directory:
        options = ["--no-defaults", f"--datadir={directory}/data", "--innodb-log-file-size=4M"]
        options.append(f"--user={getpass.getuser()}")
        subprocess.run(
            [find_program("mariadb-install-db"), *options], check=True, capture_output=True
        )
        port = find_free_port()
        socket_option = f"--socket={directory}/socket"
        client = [
            "mariadb",
            "--no-defaults",
            socket_option,
            "--default-character-set=utf8mb4",
            "-Ne",
        ]

        def run_query(sql):
            return subprocess.check_output(
                [*client, sql], text=True, stderr=subprocess.PIPE
            ).strip()

        server = [find_program("mariadbd", "/usr/sbin"), *options, socket_option]
        with run_process([*server, "--bind-address=127.0.0.1", f"--port={port}"]):
            wait_until(lambda: run_query("SELECT 1"))
            run_query(
                f"CREATE DATABASE cb; GRANT ALL ON cb.* TO feed@localhost IDENTIFIED BY '{PASSWORD}'"
            )
            yield f"jdbc:mariadb://127.0.0.1:{port}/cb?sslMode=disable&user=feed", run_query


@contextmanager
def start_object_store(directory):
    """Yield the environment variables for the bucket `speeches`, and a client."""
    keys = {
        "AWS_ACCESS_KEY_ID": "tests",
        "AWS_SECRET_ACCESS_KEY": PASSWORD,
        "AWS_REGION": "us-east-1",
    }
    ports = {part: find_free_port() for part in ("master", "volume", "filer", "s3")}
    command = [
        find_program("weed"),
        "server",
        "-s3",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        f"-dir={directory}",
    ]
    command += [
        "-master.telemetry=false",
        "-s3.port.iceberg=0",
        "-master.volumeSizeLimitMB=64",
        "-volume.max=30",
    ]
    for part, port in ports.items():
        command += [f"-{part}.port={port}", f"-{part}.port.grpc={find_free_port()}"]
    endpoint = f"http://127.0.0.1:{ports['s3']}"
    with run_process(command, env=os.environ | keys, cwd=directory):
        client = boto3.Session(*list(keys.values())[:2], region_name="us-east-1").client(
            "s3", endpoint_url=endpoint
        )
        if not wait_until(client.list_buckets)["Buckets"]:  # a restarted store keeps its bucket
            wait_until(lambda: client.create_bucket(Bucket="speeches"))
        yield keys | {"AWS_ENDPOINT_URL": endpoint, "AWS_EC2_METADATA_DISABLED": "true"}, client


@contextmanager
def start_standalone_cluster(directory, spark_home=None, java_home=None):
    """Start a master and two one-core workers; yield the master's URL, environment and workers."""
    spark_home = spark_home or get_spark_home()
    environment = {
        "PATH": "/usr/bin:/bin",
        "JAVA_HOME": str(java_home or find_java_home()),
        "SPARK_HOME": str(spark_home),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "PYSPARK_PYTHON": "/usr/bin/python3",  # as a platform sets its own
        "SPARK_DAEMON_MEMORY": "256m",
    } | {
        name: value
        for name, value in os.environ.items()
        if name.startswith(("OPENBLAS", "JAVA_TOOL"))
    }
    port = find_free_port()
    url = f"spark://127.0.0.1:{port}"

    def start_daemon(role, *arguments):
        command = [
            spark_home / "bin/spark-class",
            f"org.apache.spark.deploy.{role.lower()}.{role}",
        ]
        return run_process(
            [*command, "--host", "127.0.0.1", "--webui-port", 0, *arguments], env=environment
        )

    def start_worker(name):
        return start_daemon(
            "Worker", "--cores", 1, "--memory", "1g", "--work-dir", directory / name, url
        )

    with start_daemon("Master", "--port", port):
        wait_until(lambda: socket.create_connection(("127.0.0.1", port)).close() or True)
        with start_worker("one") as first, start_worker("two") as two:
            yield url, environment, (first, two)
