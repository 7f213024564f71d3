from hypothesis import given
from hypothesis import strategies as st

from cbtext_spark.io.columns import DOCUMENT_COLUMNS, match_columns


@given(
    st.permutations(["date", "text", "title", "extra"]),
    st.sampled_from([str.upper, str.title, " {} ".format]),
    st.text(),
)
def test_headers_in_any_order_and_case(names, spelling, extra_name):
    indices = match_columns([*map(spelling, names), f"x{extra_name}"], DOCUMENT_COLUMNS)
    assert indices == {role: names.index(role) for role in ("text", "date", "title")}
