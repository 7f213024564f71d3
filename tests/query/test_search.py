import re

import pytest

from cbtext_spark import UserError
from cbtext_spark.query.search_query import SearchQuery
from cbtext_spark.warehouse.arrow_reader import ArrowReader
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
    assert (
        SearchQuery(query).marking_pattern.findall("Rate, rates, 12 percent, 2-percent, café")
        == expected
    )


@pytest.mark.parametrize(
    "query", ["", "*", "a*b", "?!", "a" * 3000, "a AND", "NOT a", "(a OR b", "(" * 900]
)
def test_a_query_without_usable_words_is_refused(query):
    with pytest.raises(UserError):
        SearchQuery(query)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("inflation AND supply", [0, 1]),
        ("inflation and supply", [0]),
        ('"inflation AND supply"', [0]),
        ("inflation NOT supply", [2]),
        ("inflation AND NOT supply, demand", [2, 3]),
        ("(inflation OR demand) AND suppl*", [0, 1, 3]),
        ("demand OR inflation AND fell", [2, 3]),
        ('"supply drove" "inflation fell"', [1, 2]),
    ],
)
def test_operators_apply_within_one_sentence(query, expected):
    sentences = [
        "Inflation and supply.",
        "Supply drove inflation.",
        "Inflation fell.",
        "Demand met supply.",
    ]
    condition = SearchQuery(query).condition
    assert [n for n, sentence in enumerate(sentences) if condition.matches(sentence)] == expected


def test_a_conjunction_marks_both_phrases(meetings_warehouse):
    marked = set(open_project(meetings_warehouse).search("problem AND inflation")["marked"])
    assert marked == {"**Inflation** has risen, and that is a serious **problem**."}


def test_matches_equal_a_plain_count_with_and_without_spark(meetings_warehouse, monkeypatch):
    project = open_project(meetings_warehouse)
    matches = project.search("labor market, transit*")
    texts = " ".join(read_table(meetings_warehouse, "documents")["clean_text"])
    assert len(matches) == len(re.findall("labor market|transitory", texts)) > 100
    assert "These pressures are **transitory**." in set(matches["marked"])
    assert project.search("absent").empty
    monkeypatch.setattr(ArrowReader, "_list_data_files", lambda *_: None)  # as on S3
    assert_frames_equal(matches, project.search("labor market, transit*"))
