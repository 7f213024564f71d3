import json
import shutil

import pandas as pd
import pytest
from scipy.stats import chi2_contingency

from cbtext_spark import Project, UserError, demo
from tests.support import read_table

ARCADIA = demo.BANKS[0]


def test_measure_adds_only_what_is_missing(warehouse, cli):
    project = Project(warehouse)
    assert project.measure(banks=ARCADIA.lower(), since="2021-01-01").count() == 36
    assert json.loads(cli("measure", "-w", warehouse, "--json"))["documents"] == 432 - 36
    assert read_table(warehouse, "document_measures")["sentences"].tolist() == [20] * 432
    documents = read_table(warehouse, "documents")
    counts = read_table(warehouse, "term_frequencies").query("n == 1")
    glaciers = documents["text"].str.count("glacier").groupby(documents["bank"]).sum()
    assert (
        counts.query("term == 'glacier'").groupby("bank")["count"].sum().to_dict()
        == glaciers.to_dict()
    )

    top = read_table(warehouse, "distinctive_terms").query("group == '2020'").iloc[0]
    cells = pd.crosstab(
        counts["year"] == 2020, counts["term"] == top["term"], counts["count"], aggfunc="sum"
    )
    keyness = chi2_contingency(cells, correction=False, lambda_="log-likelihood").statistic
    assert top["term"] in demo.NEGATIVE_WORDS + ["decline", "loss", "deteriorate"]
    assert top["keyness"] == pytest.approx(
        keyness, rel=0.05
    )  # it leaves out the other words' cells
    ranked = read_table(warehouse, "tokens")["tokens"].explode().value_counts().to_numpy()
    zipf = read_table(warehouse, "zipf").query("pruning == 'before'")
    assert zipf["count"].tolist() == ranked[zipf["rank"] - 1].tolist()
    with pytest.raises(UserError, match="No document passes"):
        project.measure(kinds="minutes")


@pytest.fixture(scope="module")
def project(demo_warehouse, tmp_path_factory):
    directory = shutil.copytree(demo_warehouse, tmp_path_factory.mktemp("vectors") / "warehouse")
    return Project(directory), directory
