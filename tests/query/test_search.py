import re

import pytest

from cbtext_spark import UserError
from cbtext_spark.query.search import compile_query
from cbtext_spark.warehouse.local_store import LocalTableStore
from tests.support import assert_frames_equal, open_project, read_table


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("rate", ["Rate"]),
        ("rate*", ["Rate", "rates"]),
        ('"2 percent"', ["2-percent"]),
        ("(rates) OR CAFÉ, nothing", ["rates", "café"]),
    ],
)
def test_query_syntax(query, expected):
    assert compile_query(query)[1].findall("Rate, rates, 12 percent, 2-percent, café") == expected


@pytest.mark.parametrize("query", ["", "*", "a*b", "?!", "a" * 3000])
def test_a_query_without_usable_words_is_refused(query):
    with pytest.raises(UserError):
        compile_query(query)


def test_matches_equal_a_plain_count_with_and_without_spark(meetings_warehouse, monkeypatch):
    project = open_project(meetings_warehouse)
    matches = project.search("labor market, transit*")
    texts = " ".join(read_table(meetings_warehouse, "documents")["clean_text"])
    assert len(matches) == len(re.findall("labor market|transitory", texts)) > 100
    assert "These pressures are **transitory**." in set(matches["marked"])
    assert project.search("absent").empty
    monkeypatch.setattr(LocalTableStore, "_list_data_files", lambda *_: None)  # as on S3
    assert_frames_equal(matches, project.search("labor market, transit*"))
