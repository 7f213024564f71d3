from urllib.parse import quote

import duckdb
import pytest

from cbtext_spark import Project, UserError
from cbtext_spark.spark.jdbc import _build_options, declare_columns, load_table
from tests.servers import PASSWORD, start_mariadb


def test_a_load_is_repeatable_and_atomic(demo_warehouse, database):
    url, connection = database
    project = Project(demo_warehouse)
    login = f"{url}&password={quote(PASSWORD)}"
    assert project.export("grid", login) == 3
    connection.execute("CREATE VIEW chosen AS SELECT k FROM grid WHERE selected")
    project.export("grid", login, where="k > 3")
    connection.execute("ALTER TABLE grid ADD CHECK (k > 3)")
    with pytest.raises(UserError, match="as they were"):
        project.export("grid", login)
    assert connection.execute("SELECT k FROM grid ORDER BY k").fetchall() == [(4,), (6,)]
    assert connection.execute("SELECT * FROM chosen").fetchall() == [(4,)]
    assert connection.execute("SELECT to_regclass('grid__loading')").fetchone() == (None,)


def test_no_rows_empty_a_table_only_on_request(demo_warehouse, database, tmp_path):
    url, connection = database
    project = Project(demo_warehouse)
    path = tmp_path / "a.duckdb"

    def count_rows():
        with duckdb.connect(path) as file:
            return [
                c.execute("SELECT count(*) FROM tone").fetchone()[0] for c in (connection, file)
            ]

    targets = [f"{url}&password={quote(PASSWORD)}", f"jdbc:duckdb:{path}"]
    for target in targets:
        project.export("grid", target, into="tone")
        with pytest.raises(UserError, match="--allow-empty"):
            project.export("grid", target, into="tone", where="k > 99")
    assert count_rows() == [3, 3]
    for target in targets:
        project.export("grid", target, into="tone", where="k > 99", allow_empty=True)
    assert count_rows() == [0, 0]


def test_a_table_with_fewer_columns_keeps_its_schema(demo_warehouse, database):
    url, connection = database
    project = Project(demo_warehouse)
    login = f"{url}&password={quote(PASSWORD)}"
    project.export("grid", login, into="narrow", columns="k", where="k = 3")
    assert project.export("grid", login, into="narrow") == 3
    assert connection.execute("SELECT * FROM narrow ORDER BY k").fetchall() == [(3,), (4,), (6,)]


@pytest.mark.parametrize(
    "url",
    [
        "{}&password=hunter2",
        "jdbc:none://127.0.0.1?password=a;hunter2",
        "jdbc:postgresql://feed:hunter2@127.0.0.1/a",
        "jdbc:none://127.0.0.1;password=hunter2",
    ],
)
def test_errors_contain_no_password(demo_warehouse, database, url):
    with pytest.raises(UserError) as raised:
        Project(demo_warehouse).export("grid", url.format(database[0]))
    assert "hunter2" not in str(raised.value)
    assert raised.value.__context__ is None


def test_a_password_with_a_semicolon_leaves_the_url_whole():
    options, _ = _build_options("jdbc:postgresql://127.0.0.1/a?password=b;c&user=feed", None)
    assert options["password"] == "b;c"
    assert options["url"] == "jdbc:postgresql://127.0.0.1/a?&user=feed"


def test_mariadb(spark, demo_warehouse):
    with start_mariadb() as (url, run_query):
        project = Project(demo_warehouse)
        login = f"{url}&password={PASSWORD}"
        assert project.export("grid", login) == 3
        project.export("grid", login, where="k > 3")
        run_query("ALTER TABLE cb.grid ADD CHECK (k > 3)")
        with pytest.raises(UserError, match="as they were"):
            project.export("grid", login)
        assert run_query("SELECT k, selected FROM cb.grid ORDER BY k") == "4\t1\n6\t0"
        assert project.export("runs", login) > 5

        text = "é😀 " * 30_000
        load_table(
            spark.createDataFrame([(text, ["a"])], "end string, row array<string>"), login, "t"
        )
        assert run_query("SELECT * FROM cb.t") == f'{text}\t["a"]'
        assert run_query("SHOW TABLES IN cb").split() == ["grid", "runs", "t"]


def test_duckdb(demo_warehouse, tmp_path):
    project = Project(demo_warehouse)
    path = tmp_path / "research.duckdb"
    with duckdb.connect(path) as connection:
        connection.execute("CREATE TABLE grid (k INTEGER CHECK (k > 3), selected BOOLEAN)")
    for _ in range(2):
        assert project.export("grid", f"jdbc:duckdb:{path}", where="k > 3") == 2
        assert project.export("topics", f"jdbc:duckdb:{path}") == 4
    with pytest.raises(UserError, match="as they were"):
        project.export("grid", f"jdbc:duckdb:{path}")
    with duckdb.connect(path) as connection:
        assert connection.execute("FROM grid ORDER BY k").fetchall() == [(4, True), (6, False)]
        assert connection.execute("SELECT len(top_terms) FROM topics").fetchall() == [(20,)] * 4


@pytest.mark.parametrize(
    ("scheme", "expected"),
    [("snowflake", '"a" TEXT, "b" BOOLEAN'), ("oracle", '"a" CLOB, "b" NUMBER(1)')],
)
def test_column_types(spark, scheme, expected):
    frame = spark.createDataFrame([], "a string, b boolean")
    assert declare_columns(frame, f"jdbc:{scheme}:") == expected
