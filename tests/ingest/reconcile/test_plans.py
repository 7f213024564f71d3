import datetime as dt

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cbtext_spark.config.filters import ALL_DOCUMENTS, DocumentFilter
from cbtext_spark.ingest.reconcile.plans import LOST, Reconciler

DEFAULTS = {
    **dict.fromkeys(
        ["speaker", "title", "source_id", "cause", "reason", "user_columns", "column_date"]
    ),
    "source": "a.csv",
    "bank": "A",
    "kind": "speech",
    "length": 5000,
    "has_default_bank": False,
    "is_file": False,
}
COLUMNS = [*DEFAULTS, "doc_id", "row", "date", "text_hash"]


def build_row(doc_id, row=1, day=1, **values):
    return (
        DEFAULTS
        | {"doc_id": doc_id, "row": row, "date": dt.date(2020, 1, day), "text_hash": doc_id}
        | values
    )


def build_reconciler(records, stored, pairs=(), removed=()):
    frames = [pd.DataFrame(list(rows), columns=COLUMNS) for rows in (records, stored, removed)]
    frames[1] = frames[1].drop(columns=["cause", "reason", "has_default_bank"])
    return Reconciler.create(
        *frames[:2], pd.DataFrame(list(pairs), columns=["first", "second"]), frames[2]
    )


@pytest.mark.parametrize(
    "record, cause",
    [
        (build_row("new"), "corrected"),  # the text
        (build_row("new", row=7), "corrected"),  # the text, after rows were inserted
        (build_row("new", day=20, text_hash="old"), "corrected"),  # the date
        (build_row("new", bank="B", text_hash="old"), "corrected"),  # the bank
        (build_row("new", day=20), LOST),  # the file was overwritten with another month
        (build_row("new", source="b.csv"), LOST),
    ],
)
def test_replacement_tells_a_correction_from_a_loss(record, cause):
    assert build_reconciler([record], [build_row("old")]).plan_replacement(
        ALL_DOCUMENTS
    ).dropped == {"old": cause}


@pytest.mark.parametrize(
    "difference", [{"speaker": "B"}, {"title": "Payments"}, {"kind": "minutes"}, {"length": 900}]
)
def test_another_document_in_the_same_row_is_a_loss(difference):
    metadata = {"speaker": "A", "title": "Outlook"}
    reconciler = build_reconciler(
        [build_row("new", **metadata | difference)], [build_row("old", **metadata)]
    )
    assert reconciler.plan_replacement(ALL_DOCUMENTS).dropped == {"old": LOST}


def test_one_record_corrects_one_document():
    change = build_reconciler([build_row("new")], [build_row("old"), build_row("second", row=2)])
    assert change.plan_replacement(ALL_DOCUMENTS).dropped == {"old": "corrected", "second": LOST}


def test_a_default_bank_does_not_claim_the_documents_of_a_dataframe():
    record = build_row("new", source="dataframe", bank="B", text_hash="old", has_default_bank=True)
    reconciler = build_reconciler([record], [build_row("old", source="dataframe")])
    assert reconciler.plan_replacement(ALL_DOCUMENTS).dropped == {"old": LOST}


def test_only_a_filter_of_this_command_drops_a_stored_document():
    reconciler = build_reconciler([build_row("old", cause="not_selected")], [build_row("old")])
    assert reconciler.plan_replacement(ALL_DOCUMENTS).dropped == {}
    assert reconciler.plan_replacement(DocumentFilter(banks=("B",))).dropped == {
        "old": "not_selected"
    }


@pytest.mark.parametrize(
    "old, new, is_superseded",
    [
        ({"length": 200}, {}, True),
        ({"title": "Outlook"}, {"title": "Outlook", "length": 4000}, True),
        ({"title": "Outlook"}, {"title": "Outlook", "length": 200}, False),
        ({"title": "Outlook", "length": 200}, {"title": "Payments"}, False),
        ({"speaker": "A", "length": 200}, {"speaker": "B"}, False),
        ({"kind": "statement", "length": 200}, {"kind": "press_conference"}, False),
        # The next decision, verbatim, in the same overwritten file.
        (
            {"kind": "statement"},
            {"kind": "statement", "source": "a.csv", "day": 28, "text_hash": "old"},
            False,
        ),
    ],
)
def test_supersession_needs_evidence_and_never_prefers_a_stub(old, new, is_superseded):
    reconciler = build_reconciler(
        [build_row("new", **{"source": "b.csv"} | new)], [build_row("old", **old)]
    )
    change = reconciler.plan_supersession(pd.DataFrame({"text_hash": []}))
    assert change.dropped == ({"old": "superseded"} if is_superseded else {})


def test_supersession_corrects_metadata_and_leaves_a_known_duplicate_rejected():
    records = [build_row("old", speaker="B"), build_row("copy", row=2)]
    reconciler = build_reconciler(records, [build_row("old", speaker="A")], [("old", "copy")])
    change = reconciler.plan_supersession(pd.DataFrame({"text_hash": ["copy"]}))
    assert (change.accepted["speaker"].tolist(), change.dropped) == (["B"], {})
    assert change.rejected["kept_doc_id"].tolist() == ["old"]


ROWS = st.lists(
    st.tuples(st.integers(0, 7), st.sampled_from([100, 5000])), max_size=5, unique_by=lambda r: r[0]
)


@settings(max_examples=25)
@given(ROWS, ROWS, st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=3))
def test_every_record_and_stored_document_is_accounted_for(records, stored, pairs):
    records, stored = (
        [build_row(f"d{n}", row, 1 + n % 2, length=length) for row, (n, length) in enumerate(rows)]
        for rows in (records, stored)
    )
    pairs = [(f"d{a}", f"d{b}") for a, b in pairs if a != b]
    reconciler = build_reconciler(records, stored, pairs)
    stored_ids = {row["doc_id"] for row in stored}
    addition = reconciler.plan_addition()
    assert not addition.dropped
    assert not stored_ids & set(addition.accepted["doc_id"])
    supersession = reconciler.plan_supersession(pd.DataFrame({"text_hash": []}))
    for change in (addition, supersession, reconciler.plan_replacement(ALL_DOCUMENTS)):
        assert sorted([*change.accepted["row"], *change.rejected["row"]]) == list(
            range(len(records))
        )
        assert set(change.dropped) <= stored_ids - set(change.accepted["doc_id"])


def test_an_update_does_not_add_a_record_that_is_now_dated_by_better_evidence():
    stored = [build_row("minutes"), build_row("page", source="a.html")]
    records = [
        build_row("x", day=22, text_hash="minutes", column_date=dt.date(2020, 1, 1)),
        build_row("y", day=22, text_hash="page", source="a.html", is_file=True),
        build_row("repeat", row=2, day=29, text_hash="minutes", column_date=dt.date(2020, 1, 29)),
    ]
    assert build_reconciler(records, stored).plan_addition().accepted["doc_id"].tolist() == [
        "repeat"
    ]


def test_copies_do_not_chain():
    def list_accepted(days, pairs):
        records = [build_row(str(n), row=n, day=day) for n, day in enumerate(days)]
        change = build_reconciler(records, [], map(tuple, pairs)).plan_replacement(ALL_DOCUMENTS)
        return "".join(change.accepted["doc_id"])

    assert list_accepted([1, 1, 1], ["01", "12"]) == "02"
    daily_pairs = [f"{a}{b}" for a in range(9) for b in range(a + 1, min(a + 4, 9))]
    assert list_accepted([*range(1, 10), 1], [*daily_pairs, "09"]) == "012345678"
