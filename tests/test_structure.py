"""Rules of the code's structure that no linter checks."""

import ast

from tests.support import ROOT

SOURCES = sorted(ROOT.glob("cbtext_spark/**/*.py"))


def list_imported_names(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_no_private_name_is_imported_from_spark():
    names = {name for path in SOURCES for name in list_imported_names(path)}
    spark_names = {name for name in names if name.startswith(("pyspark", "sparknlp", "delta."))}
    assert "pyspark.RDD" in spark_names
    assert not [name for name in spark_names if "._" in name]


def test_no_module_has_over_400_lines():
    assert not [path.name for path in SOURCES if len(path.read_text().splitlines()) > 400]


def test_no_test_module_is_imported():
    names = {name for path in ROOT.glob("tests/**/*.py") for name in list_imported_names(path)}
    assert not [name for name in names if ".test_" in name]
