import os
import subprocess
import sys

import duckdb
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cbtext_spark import UserError
from cbtext_spark.io.duckdb_export import load_duckdb_table
from cbtext_spark.io.sql_conditions import quote_name
from cbtext_spark.io.sql_dialects import MergeSyntax
from cbtext_spark.io.sql_loads import Load, Merge, match_columns
from tests.support import ROOT, skip_or_fail

VALUES = st.dictionaries(st.sampled_from("aAbcd"), st.none() | st.integers(0, 2))


@settings(max_examples=40)
@given(VALUES, VALUES, st.booleans())
def test_a_merge_equals_an_update_of_dictionaries(old, new, deletes_missing):
    with duckdb.connect() as connection:
        for table, values in (("target", old), ("staging", new)):
            connection.execute(f"CREATE TABLE {table} (id TEXT, value INT, made_by TEXT)")
            for row in values.items():
                connection.execute(f"INSERT INTO {table} VALUES (?, ?, '{table}')", row)
        load = Load("target", "staging", {n: n for n in ("id", "value", "made_by")}, quote_name)
        for statement in load.list_statements(Merge(["id"], deletes_missing), MergeSyntax()):
            connection.execute(statement)
        actual = connection.execute("FROM target ORDER BY id").fetchall()
    expected = new if deletes_missing else old | new
    assert actual == [
        (key, value, "target" if (key, value) in old.items() else "staging")
        for key, value in sorted(expected.items())
    ]


def test_columns_match_in_any_letter_case():
    assert match_columns(["BANK", "Value"], ["bank", "month", "value"]) == {
        "bank": "BANK",
        "value": "Value",
    }
    assert match_columns(["BANK", "loaded_at"], ["bank"]) == {"bank": "BANK"}


def test_a_merge_needs_its_key(tmp_path):
    rows = pa.table({"value": [1]}).to_reader()
    with pytest.raises(UserError, match="key column id"):
        load_duckdb_table(rows, f"jdbc:duckdb:{tmp_path}/a.duckdb", "t", Merge(["id"], True))


@pytest.mark.integration
def test_a_new_file_opens_in_duckdb_1(tmp_path):
    if not (directory := ROOT / ".tools/duckdb-1").exists():
        skip_or_fail(f"DuckDB 1 is not installed in {directory}")
    for name in ("first", "second"):
        load_duckdb_table(
            pa.table({"a": ["x"]}).to_reader(), f"jdbc:duckdb:{tmp_path}/a.db", name, None
        )
    script = "import duckdb as d; c = d.connect('a.db'); print(d.__version__[0], *c.sql('FROM second').fetchone())"
    environment = os.environ | {"PYTHONPATH": str(directory)}
    assert (
        subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
        == b"1 x\n"
    )
