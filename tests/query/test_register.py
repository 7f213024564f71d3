import re

import pytest

from cbtext_spark import Project, UserError
from tests.support import ROOT


def test_the_documented_snippets_read_the_index(spark, warehouse, monkeypatch):
    monkeypatch.chdir(warehouse.parent)
    Project(warehouse).register("cbtext")
    snippets = re.findall(
        r"```(python|sql)\n(.*?)```", (ROOT / "docs/warehouses.md").read_text(), re.S
    )
    assert len(snippets) == 3
    for language, code in snippets:
        names = {}
        exec(code, names) if language == "python" else names.update(index=spark.sql(code).collect())
        assert len(names["index"]) == 144
    spark.sql("DROP DATABASE cbtext CASCADE")


def test_the_command_refuses_a_catalog_that_ends_with_it(cli, spark, demo_warehouse):
    with pytest.raises(UserError, match="in memory"):
        cli("register", "refused", "-w", demo_warehouse)
    assert not spark.catalog.databaseExists("refused")
