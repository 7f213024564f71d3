import json
import re
import shlex

import pytest
from deltalake import DeltaTable

from docs import generate
from tests.support import ROOT, extract_warehouse, read_table


@pytest.mark.parametrize("name", generate.PAGES)
def test_generated_pages_are_current(name):
    assert (ROOT / "docs" / name).read_text() == generate.PAGES[name](), "python -m docs.generate"


def test_links_resolve():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_tutorial_ends_in_a_specification_curve(tutorial):
    assert "Bank of Arcadia: MON_POL" in (tutorial / "table-curve.svg").read_text()
    assert "CBSIw" in (tutorial / "table.tex").read_text()
    assert (
        read_table(tutorial / "warehouse", "regression").query("term == 'CBSIw'")["estimate"].min()
        > 0
    )


def test_the_notebook_runs(tutorial, monkeypatch):
    monkeypatch.chdir(tutorial)
    names = {}
    for cell in json.loads((ROOT / "docs/api.ipynb").read_text())["cells"]:
        if cell["cell_type"] == "code":
            exec("".join(cell["source"]), names)
    assert len(names["headline"]) == 144
    assert names["model"].num_topics == 4


@pytest.mark.parametrize("format_version", [1, 2])
def test_published_schemas_keep_every_released_column(tmp_path, format_version):
    tables = json.loads((ROOT / "docs/tables.json").read_text())["tables"]
    logs = list(extract_warehouse(tmp_path, format_version).glob("*/_delta_log"))
    assert len(logs) > 20
    for log in logs:
        released = {field.name for field in DeltaTable(log.parent).schema().fields}
        if log.parent.name == "sentences":
            released.remove("weight")  # see the upgrade steps of 0.3.0
        assert released <= {column["name"] for column in tables[log.parent.name]["columns"]}


def test_the_page_on_topics_runs(cli, warehouse):
    commands = re.findall(r"(?m)^    cbtext (.*)", (ROOT / "docs/topics.md").read_text())
    topics, series, effects = (cli(*shlex.split(line), "-w", warehouse) for line in commands)
    assert "stability" in topics
    assert series.count("topic_share") == 12
    assert "bank=Reserve Bank of Borealia" in effects
