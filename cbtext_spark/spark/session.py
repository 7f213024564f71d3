"""The Spark session: the caller's, spark-submit's, or a local one sized to the machine."""

import logging
import math
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from importlib import import_module
from importlib.resources import files
from pathlib import Path
from threading import Thread

import psutil
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession
from pyspark.sql.utils import is_remote

from cbtext_spark.errors import UserError
from cbtext_spark.spark import class_archive, jars, jvm
from cbtext_spark.spark.java import find_java_home
from cbtext_spark.spark.launch import limit_start_time, redirect_stdout_descriptor
from cbtext_spark.spark.versions import find_release

DELTA_CONF = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
}
THREAD_COUNT_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_THREAD_LIMIT")
# Spark sizes batches by row count, and one row holds a whole speech.
DOCUMENTS_PER_BATCH = 400
_DAEMON_MODULE = "cbtext_spark.worker_daemon"
_CGROUP = Path("/sys/fs/cgroup")
_WORKING_CONF = {
    "spark.sql.execution.arrow.maxRecordsPerBatch": str(DOCUMENTS_PER_BATCH),
    "spark.sql.inMemoryColumnarStorage.batchSize": "200",
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    "spark.sql.parquet.columnarReaderBatchSize": "200",
    "spark.sql.execution.arrow.pyspark.enabled": "true",
    "spark.sql.execution.arrow.pyspark.fallback.enabled": "false",  # it would store NaN for null
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.files.maxPartitionBytes": "64m",
    "spark.sql.files.openCostInBytes": "1m",
    "spark.sql.sources.parallelPartitionDiscovery.threshold": "1000",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.databricks.delta.stats.skipping": "false",
    "spark.databricks.delta.properties.defaults.enableDeletionVectors": "false",
}


def get_session(jar_coordinates: Sequence[str]) -> SparkSession:
    refuse_spark_connect()
    if jvm.get_active_context() is not None:
        return SparkSession.builder.getOrCreate()
    if is_submitted():
        jvm.connect_gateway()
        conf = SparkConf()
    else:
        conf = _build_local_conf(jar_coordinates)
        Thread(target=_import_libraries).start()  # while this thread waits for the JVM
    defaults = DELTA_CONF | {f"spark.executorEnv.{name}": "1" for name in THREAD_COUNT_VARIABLES}
    if str(conf.get("spark.master", "local")).startswith("local"):
        defaults |= {"spark.driver.bindAddress": "127.0.0.1", "spark.driver.host": "127.0.0.1"}
        defaults |= {"spark.ui.enabled": "false"}
        # A bundle names its interpreter relative to an executor's working directory.
        if os.environ.get("PYSPARK_PYTHON", "./").startswith("./"):
            os.environ["PYSPARK_PYTHON"] = sys.executable
    defaults |= _build_s3_conf()
    for key, value in defaults.items():
        conf.setIfMissing(key, value)
    on_interrupt = signal.getsignal(signal.SIGINT)
    with redirect_stdout_descriptor(), limit_start_time(None if is_submitted() else 180):
        context = SparkContext.getOrCreate(conf)
    if is_own_context(context):
        # The workers' imports take seconds, during which the driver loads its SQL classes.
        Thread(target=_start_workers, args=[context], daemon=True).start()
    spark = SparkSession.builder.config(conf=conf).getOrCreate()
    if on_interrupt not in (signal.default_int_handler, signal.getsignal(signal.SIGINT)):
        signal.signal(signal.SIGINT, on_interrupt)  # pyspark has replaced the program's own
    return spark


def refuse_spark_connect(spark: object = None) -> None:
    """Raise `UserError` if `spark`, or for None the process's session, is a Spark Connect one."""
    is_connect = ".connect." in type(spark).__module__
    if is_connect or spark is None and (is_remote() or "SPARK_REMOTE" in os.environ):
        raise UserError(
            "This needs a classic Spark session. Spark Connect has no RDDs and no JVM gateway, so "
            "only ml.TextCleaner, ml.ToneScorer and ml.StanceScorer run on it."
        )


def _import_libraries() -> None:
    for name in ("numba", "pyspark.ml.feature", "scipy.optimize"):
        import_module(name)


def _start_workers(context: SparkContext) -> None:
    with suppress(Exception):  # the first real job reports any failure
        context.parallelize([], 1).count()


def _build_s3_conf() -> dict[str, str]:
    """Return the S3A settings; Hadoop 3.3 reads neither AWS_ENDPOINT_URL nor ~/.aws by default."""
    conf = {}
    if endpoint := os.environ.get("AWS_ENDPOINT_URL"):
        conf |= {"endpoint": endpoint, "path.style.access": "true"}
    if not is_submitted():  # a cluster has its own settings
        conf["aws.credentials.provider"] = find_release().s3_credentials_provider
        # The two multiply: at Hadoop's 20 and 7, each call to an unreachable store hangs for many minutes.
        conf |= {"attempts.maximum": "5", "retry.limit": "5"}
    return {f"spark.hadoop.fs.s3a.{key}": value for key, value in conf.items()}


def apply_working_conf(spark: SparkSession) -> AbstractContextManager[None]:
    core_count = spark.sparkContext.defaultParallelism
    partitions = {
        "spark.sql.shuffle.partitions": str(core_count),
        "spark.sql.files.minPartitionNum": str(2 * core_count),  # input files differ in size
    }
    return apply_temporary_conf(spark, _WORKING_CONF | (partitions if is_local(spark) else {}))


@contextmanager
def apply_temporary_conf(
    spark: SparkSession, conf: dict[str, str], overwrite: bool = False
) -> Iterator[None]:
    """Set `conf` for the block; a key that is already set keeps its value, unless `overwrite`."""
    previous = {key: spark.conf.get(key, None) for key in conf}
    previous = {key: value for key, value in previous.items() if overwrite or value is None}
    for key in previous:
        spark.conf.set(key, conf[key])
    try:
        yield
    finally:
        for key, value in previous.items():
            with suppress(Exception):  # the JVM may have crashed
                if value is None:
                    spark.conf.unset(key)
                else:
                    spark.conf.set(key, value)


def has_session() -> bool:
    """Return whether a session is running, or spark-submit has configured one."""
    return jvm.get_active_context() is not None or is_submitted()


def is_submitted() -> bool:
    """Return whether spark-submit started this process."""
    return "PYSPARK_GATEWAY_PORT" in os.environ


def is_local(spark: SparkSession) -> bool:
    master = str(spark.sparkContext.master)
    return master == "local" or master.startswith("local[")


def is_own_context(context: SparkContext) -> bool:
    """Return whether this package started the local `context`, and not a platform or a caller."""
    return context.getConf().get("spark.python.daemon.module", "") == _DAEMON_MODULE


def validate_session(spark: SparkSession) -> None:
    """Raise `UserError` unless `spark` has a supported version and Delta's jars."""
    find_release(spark.version)
    if not jvm.has_class(spark, "io.delta.tables.DeltaTable"):
        raise UserError(
            "This Spark session lacks the Delta jars. Start it with "
            "cbtext_spark.start_session(), or pass --jars $(cbtext doctor --jars)."
        )


def stop_jvm() -> None:
    """Terminate the JVM that this process started, and its workers, without waiting for tasks."""
    # Found as children, since pyspark has no handle on a JVM that is still starting.
    children = psutil.Process().children()
    descendants = psutil.Process().children(recursive=True)
    if not children:
        return
    if context := jvm.get_active_context():
        jvm.silence_accumulator_server(context)
    logging.disable()  # Py4J logs each Java object that it can no longer release
    for child in children:
        with suppress(psutil.NoSuchProcess):
            child.terminate()
    psutil.wait_procs(children, timeout=300 if class_archive.is_being_written() else 5)
    for process in descendants:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def count_local_cores() -> int:
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    usable = usable or 1
    with suppress(OSError, ValueError):  # the quota is "max" where a container sets none
        quota, period = map(int, (_CGROUP / "cpu.max").read_text().split())
        usable = min(usable, math.ceil(quota / period))
    return int(os.environ.get("CBTEXT_CORES") or usable)


def compute_heap_size() -> str:
    """Return the JVM heap size: at most a third of the memory, since Python workers need the rest."""
    memory = psutil.virtual_memory().total
    with suppress(OSError, ValueError):
        memory = min(memory, int((_CGROUP / "memory.max").read_text()))
    megabytes = max(1024, min(memory // 3 >> 20, 2048 + 512 * count_local_cores()))
    return os.environ.get("CBTEXT_MEMORY") or f"{megabytes}m"


def _build_local_conf(jar_coordinates: Sequence[str]) -> SparkConf:
    # Fetched first, with the user's own Java, which trusts their network's certificates.
    jar_paths = jars.resolve_jars(jar_coordinates)
    java_home = find_java_home()
    os.environ["JAVA_HOME"] = str(java_home)
    os.environ["SPARK_HOME"] = str(jars.get_spark_home())  # the jars fit this Spark and no other
    os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
    log_settings = Path(str(files(__package__) / "log4j2.properties")).as_uri()
    java_options = [
        f"-Dlog4j2.configurationFile={log_settings}",
        "-XX:+UseParallelGC",
        "-Xms512m",
        *class_archive.list_java_options(java_home, jar_paths),
        # Ten times the defaults: the optimizing compiler would spend seconds on Spark's planner.
        "-XX:Tier4InvocationThreshold=50000 -XX:Tier4MinInvocationThreshold=6000",
        "-XX:Tier4CompileThreshold=150000 -XX:Tier4BackEdgeThreshold=400000",
    ]
    return SparkConf(loadDefaults=False).setAll(
        [
            ("spark.app.name", "cbtext"),
            ("spark.master", f"local[{count_local_cores()}]"),
            ("spark.driver.memory", compute_heap_size()),
            ("spark.driver.extraClassPath", os.pathsep.join(map(str, jar_paths))),
            ("spark.driver.extraJavaOptions", " ".join(java_options)),
            ("spark.python.daemon.module", _DAEMON_MODULE),
            ("spark.sql.codegen.cache.maxEntries", "2000"),
            ("spark.sql.ui.explainMode", "simple"),
            # SQL tasks set this; were RDD tasks to differ, they would start a second daemon.
            ("spark.executorEnv.SPARK_SIMPLIFIED_TRACEBACK", "1"),
            ("spark.ui.showConsoleProgress", "false"),
        ]
    )
