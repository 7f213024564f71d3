"""Opening of a warehouse with the reader and the writer that suit its storage."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import cast

from pyspark.sql import SparkSession

from cbtext_spark.errors import UserError
from cbtext_spark.io.filesystem import FileSystem, S3FileSystem, is_remote, to_absolute_uri
from cbtext_spark.io.sql_dialects import get_scheme
from cbtext_spark.spark import jars, session
from cbtext_spark.spark.hadoop import open_filesystem
from cbtext_spark.warehouse.arrow_reader import ArrowReader
from cbtext_spark.warehouse.local_writer import LocalWriter
from cbtext_spark.warehouse.schema import Table
from cbtext_spark.warehouse.spark_reader import SparkReader
from cbtext_spark.warehouse.spark_writer import SparkWriter
from cbtext_spark.warehouse.storage import Storage, TableReader, TableWriter
from cbtext_spark.warehouse.warehouse import Warehouse


@contextmanager
def open_warehouse(
    location: str | Path,
    tables: Iterable[Table],
    spark: SparkSession | None = None,
    other_uris: Sequence[str] = (),
    is_read_only: bool = False,
) -> Iterator[Warehouse]:
    """Open the warehouse at `location`, and restore the session's configuration afterwards.

    `other_uris` are the inputs and outputs of the command, which may need additional jars.
    """
    if spark:
        session.refuse_spark_connect(spark)
    root = to_absolute_uri(location)
    with ExitStack() as resources:

        @cache
        def get_session() -> SparkSession:
            s3 = any(uri.startswith(("s3:/", "s3a:/")) for uri in (root, *other_uris))
            coordinates = jars.list_coordinates(s3=s3, databases=list(map(get_scheme, other_uris)))
            active_session = spark or session.get_session(coordinates)
            session.validate_session(active_session)
            resources.enter_context(session.apply_working_conf(active_session))
            return active_session

        # A session may have credentials and endpoints that only Hadoop knows.
        has_session = spark or session.has_session()
        reads_s3_directly = is_read_only and root.startswith("s3a:") and not has_session
        if reads_s3_directly:
            filesystem = cast(FileSystem, S3FileSystem(root))  # it has what readers need
            storage = Storage(root, filesystem, get_session)
        else:
            filesystem = open_filesystem(root, get_session)
            storage = Storage(filesystem.qualify_uri(root), filesystem, get_session)
        reader: TableReader = SparkReader(storage)
        writer: TableWriter = SparkWriter(storage)
        if reads_s3_directly or not is_remote(root):
            reader = ArrowReader(storage, fallback=reader)
        if not is_remote(root):
            writer = LocalWriter(storage, fallback=writer)
        yield Warehouse(storage, reader, None if is_read_only else writer, tables)


def require_shared_storage(warehouse: Warehouse) -> None:
    """Raise unless the executors can access the warehouse; each would write to its local disk."""
    if is_remote(warehouse.root) or session.is_local(warehouse.spark):
        return
    directory = warehouse.root
    context = warehouse.spark.sparkContext
    tasks = context.parallelize(range(context.defaultParallelism))
    if not all(tasks.map(lambda _: Path(directory).is_dir()).collect()):
        raise UserError(
            f"The executors cannot access {directory}. Put the warehouse on shared storage "
            "(s3a://, hdfs://, or a directory mounted on every node)."
        )
