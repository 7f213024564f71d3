import json
import re

import pytest

from docs import generate
from tests.support import ROOT, read_table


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
