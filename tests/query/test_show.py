"""`--where`, and reading with no JVM."""

import os

import pandas as pd
import pytest

from cbtext_spark import UserError, demo
from tests.support import open_project, read_table, run_cbtext

CHINA = "People's Bank of China"


@pytest.fixture(scope="module")
def project(spark, tmp_path_factory):
    rows = pd.DataFrame(demo.generate_speeches()[:6]).assign(
        bank=[CHINA, "Fed"] * 3, topic=list("abcdef"), series=["MON_POL", "MONEY"] * 3
    )
    project = open_project(tmp_path_factory.mktemp("show"))
    project.ingest(rows)
    return project


@pytest.mark.parametrize(
    ("where", "count"),
    [
        ("bank = 'People''s Bank of China'", 3),
        ("date >= '2016-02-01' and BANK like '%China'", 1),
        ("topic in ('a', 'f') or speaker is not null", 2),
        ("year(date) = 2015", 0),
        ("\"topic\" != 'a'", 5),
        ("'a' = \"Topic\"", 1),
        (r"series LIKE 'MON\_%'", 3),
        (r"series NOT ILIKE 'mon_%' or series like 'MON!_%' escape '!'", 3),
        (r"bank = 'People\'s Bank of China'", 3),
        (r"regexp_matches(series, '^\w+Y$')", 3),
        ("`topic` = \"a\" and row = 1 and date > date '2015-01-01'", 1),
    ],
)
def test_where_selects_the_same_rows_for_show_and_export(project, tmp_path, where, count):
    shown = project.show("documents", where=where, columns="doc_id")
    assert project.export("documents", tmp_path / "a.csv", where=where) == len(shown) == count
    assert [row["doc_id"] for row in shown] == pd.read_csv(tmp_path / "a.csv", dtype=str)[
        "doc_id"
    ].tolist()


@pytest.mark.parametrize(
    "where",
    [
        "bnak = 'Fed'",
        "\"tpoic\" != 'a'",
        "date > 'soon'",
        "true) ORDER BY 1; SELECT (1",
        "exists (from read_text('{file}'))",
    ],
)
def test_an_invalid_condition_is_a_user_error(project, tmp_path, where):
    (file := tmp_path / "own.txt").write_text("a")
    with pytest.raises(UserError, match="--where"):
        project.show("documents", where=where.format(file=file))


def test_reading_commands_start_no_jvm(demo_warehouse, speeches_csv, tmp_path):
    doc_id = read_table(demo_warehouse, "documents")["doc_id"][0]
    # With an invalid heap size, a JVM would fail to start.
    environment = os.environ | {"CBTEXT_MEMORY": "invalid", "CBTEXT_WAREHOUSE": str(demo_warehouse)}
    for arguments in (
        ["export", "tokens", "--to", "a.csv", "--bank", demo.BANKS[0]],
        ["similar", "--text", "carbon emissions"],
        ["similar", "--doc", doc_id],
        ["score", speeches_csv],
        ["label", "--sample", 3],
        ["report"],
    ):
        result = run_cbtext(*arguments, env=environment, cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    assert run_cbtext("ingest", speeches_csv, "--dry-run", env=environment).returncode == 1
