import datetime as dt

import pytest

from cbtext_spark import Project, UserError, demo
from tests.support import open_project, read_table

BANK = demo.BANKS[0]


def test_contributions_sum_to_the_index_value(demo_warehouse, cli):
    explanation = Project(demo_warehouse).explain("bank of arcadia", "2020-04")
    index = read_table(demo_warehouse, "sentiment_index").set_index(["bank", "month", "series"])
    for level in ("labels", "documents", "words", "sentences"):
        total = sum(row["contribution"] for row in explanation[level])
        assert total == pytest.approx(index["value"][BANK, dt.date(2020, 4, 1), "CBSIw"])
    assert explanation["sentences"][0]["sentence"] in cli(
        "explain", "-w", demo_warehouse, "--bank", BANK, "--month", "2020-04"
    )
    with pytest.raises(UserError, match="Did you mean 'Bank of Arcadia'"):
        Project(demo_warehouse).explain("Bank of Arcadya", "2020-04")


@pytest.mark.parametrize(
    ("measure", "theme"),
    [("stance", None), ("stance", "inflation"), ("tone", "labor_market"), ("attention", "climate")],
)
def test_every_level_sums_to_the_series(meetings_warehouse, measure, theme):
    project = open_project(meetings_warehouse)
    result = project.explain("Bank of Arcadia", "2021-11", measure=measure, theme=theme)
    expected = project.series(measure, theme=theme, since="2021-11-01")["value"].item()
    assert expected
    assert result["value"] == pytest.approx(expected)
    for level in ("labels", "documents", "words", "sentences"):
        assert sum(row["contribution"] for row in result[level]) == pytest.approx(expected)
