import shutil

import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from cbtext_spark.query.diff import list_changes
from tests.support import open_project

TEXTS = st.lists(st.sampled_from("abcd"), max_size=12).map(" ".join)


@given(TEXTS, TEXTS)
def test_a_redline_gives_back_both_texts(old, new):
    changes = list(list_changes(old, new))
    assert " ".join(text for change, text in changes if change != "added") == old
    assert " ".join(text for change, text in changes if change != "removed") == new


def test_a_redline_of_the_longest_repetitive_text_is_minimal():
    changes = list(list_changes("a " * 15_000, "a b " * 15_000))
    assert [text for change, text in changes if change != "unchanged"] == ["b"] * 15_000


def test_a_word_that_two_rewritten_passages_share_is_not_marked_unchanged():
    changes = list_changes("Now rates of the banks rose.", "Now prices in the shops fell.")
    assert [change for change, _ in changes] == ["unchanged", "removed", "added"]


def test_an_unlike_release_is_skipped(meetings_warehouse, tmp_path):
    project = open_project(shutil.copytree(meetings_warehouse, tmp_path / "warehouse"))
    text = "Swap lines with other central banks were extended for six months, on the same terms."
    notices = {"date": ["2021-10-01", "2021-12-01"], "bank": "Bank of Arcadia", "kind": "statement"}
    project.update(
        pd.DataFrame(notices | {"text": [text, "Our offices are closed over the holiday."]})
    )
    changes = project.diff("Bank of Arcadia")
    assert list(map(str, changes.loc[0, ["date", "previous_date"]])) == ["2021-11-15", "2021-08-15"]
    assert "raise" in set(changes.query("change == 'added'")["text"])
    assert changes["stance_change"][0] > 0
