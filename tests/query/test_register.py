import re

from cbtext_spark import Project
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
