"""A year of monthly loads with --merge into three databases."""

import datetime as dt
import os
import signal
import subprocess
import sys
from urllib.parse import quote

import duckdb
import pandas as pd
import pyarrow as pa
import pytest

from cbtext_spark import demo
from tests.servers import PASSWORD, start_mariadb
from tests.support import open_project, read_table

# Kills the command, and its JVM, after the second statement of the load's transaction.
KILLED_EXPORT = """
import os, signal
from cbtext_spark.cli import main
from cbtext_spark.io.sql_loads import Load
list_statements = Load.list_statements
def kill_midway(*arguments):
    yield from list_statements(*arguments)[:2]
    os.killpg(0, signal.SIGKILL)
Load.list_statements = kill_midway
main()
"""
TABLES = ("sentiment_index", "document_sentiment")


@pytest.fixture
def targets(spark, database, tmp_path):
    """Each database's URL, with a function that reads one of its tables."""

    def read_duckdb_table(name):
        with duckdb.connect(tmp_path / "a.duckdb") as connection:
            return connection.sql(f"FROM {name}").to_arrow_table().to_pandas()

    def create_reader(url, driver):
        options = {"url": url, "driver": driver, "password": PASSWORD}
        if "mariadb" in url:
            options["sessionVariables"] = "sql_mode='ANSI_QUOTES'"
        frame = spark.read.format("jdbc").options(**options)
        return lambda name: pa.Table.from_pylist(
            [row.asDict() for row in frame.load(dbtable=name).collect()]
        ).to_pandas()

    with start_mariadb() as (mariadb_url, _):
        yield {
            f"{database[0]}&password={quote(PASSWORD)}": create_reader(
                database[0], "org.postgresql.Driver"
            ),
            f"{mariadb_url}&password={PASSWORD}": create_reader(
                mariadb_url, "org.mariadb.jdbc.Driver"
            ),
            f"jdbc:duckdb:{tmp_path}/a.duckdb": read_duckdb_table,
        }


def sort_rows(rows):
    return rows.sort_values(list(rows), ignore_index=True)


def assert_rows_equal(actual, expected):
    pd.testing.assert_frame_equal(sort_rows(actual), sort_rows(expected), check_dtype=False)


def run_killed_export(warehouse, url, name):
    process = subprocess.run(
        [
            sys.executable,
            "-c",
            KILLED_EXPORT,
            "export",
            name,
            "--to",
            url,
            "--merge",
            "-w",
            warehouse,
        ],
        env={k: v for k, v in os.environ.items() if k != "PYSPARK_GATEWAY_PORT"},
        start_new_session=True,
    )
    assert process.returncode == -signal.SIGKILL


def test_twelve_monthly_merges_equal_the_delta_tables(warehouse, targets):
    project = open_project(warehouse)
    speeches = pd.DataFrame(demo.generate_speeches(seed=1))
    for month in range(1, 13):
        project.update(speeches[3 * month : 3 * month + 3].assign(date=dt.date(2022, month, 9)))
        if month in (4, 7):  # a bank's first month, so that the index loses rows too
            project.remove(
                read_table(warehouse, "documents").sort_values("date")["doc_id"][:6].tolist()
            )
        for url, read_target in targets.items():
            if month == 7:
                before = read_target(TABLES[0])
                run_killed_export(warehouse, url, TABLES[0])
                assert_rows_equal(read_target(TABLES[0]), before)
            for name in TABLES:
                project.export(name, url, merge=True)
                actual, expected = read_target(name), read_table(warehouse, name)
                assert_rows_equal(actual.drop(columns="made_by"), expected.drop(columns="made_by"))
    assert read_table(warehouse, TABLES[0])["month"].min() == dt.date(2016, 3, 1)
    for read_target in targets.values():  # rows that did not change keep their `made_by`
        assert read_target(TABLES[0])["made_by"].nunique() >= 10


def test_a_merge_of_one_month_keeps_the_others(demo_warehouse, targets):
    project = open_project(demo_warehouse)
    for url, read_target in targets.items():
        for month in ("2020-01-01", "2020-02-01", "2020-02-01", "1900-01-01"):
            condition = f"month = '{month}' AND series = 'CBSIw'"
            project.export("sentiment_index", url, into="months", where=condition, merge=True)
        assert len(read_target("months")) == 4


def test_a_targets_own_spelling_and_columns_stay(demo_warehouse, database):
    url, connection = database
    connection.execute(
        'CREATE TABLE upper_case ("DOC_ID" text PRIMARY KEY, "BANK" text, note text)'
    )
    doc_id, bank = read_table(demo_warehouse, "documents").loc[0, ["doc_id", "bank"]]
    connection.execute("INSERT INTO upper_case VALUES (%s, 'old', 'mine')", [doc_id])
    login = f"{url}&password={quote(PASSWORD)}"
    open_project(demo_warehouse).export(
        "documents", login, into="upper_case", columns="doc_id,bank", merge=True
    )
    rows = connection.execute("SELECT * FROM upper_case ORDER BY note").fetchall()
    assert (len(rows), rows[0]) == (432, (doc_id, bank, "mine"))
