import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from cbtext_spark import Project, UserError, demo
from cbtext_spark.query.series import remove_fixed_effects
from tests.support import open_project, read_table


def test_adjusted_differences_equal_least_squares():
    rng = np.random.default_rng(0)
    month = rng.integers(1, 13, 400)
    rows = pd.DataFrame(
        {
            "date": pd.to_datetime({"year": 2020, "month": month, "day": 1}),
            "kind": rng.choice(["speech", "minutes"], 400),
            "speaker": np.where(rng.random(400) < month / 13, "late", "early"),
            "value": month / 10 + rng.normal(size=400),
        }
    )
    means = remove_fixed_effects(rows, ["speaker"], True).groupby(rows["speaker"]).mean()
    fit = smf.ols("value ~ speaker + kind + C(date)", rows).fit()
    assert means["late"] - means["early"] == pytest.approx(fit.params["speaker[T.late]"], abs=1e-7)


def test_a_changing_mix_of_kinds_is_no_change_over_time():
    # Minutes are 0.5 above speeches at one bank, and 0.2 below at the other; no month differs.
    gaps = {"first": 0.5, "second": -0.2}
    rows = pd.DataFrame(
        (bank, pd.Timestamp(2020, month, 1), kind, gap * (kind == "minutes"))
        for bank, gap in gaps.items()
        for month in range(1, 7)
        for kind in ["speech"] * (month % 3) + ["minutes"] * (month % 2)
    ).set_axis(["bank", "date", "kind", "value"], axis=1)
    adjusted = remove_fixed_effects(rows, [], False).groupby(rows["bank"])
    np.testing.assert_allclose(adjusted.std(), 0, atol=1e-8)
    np.testing.assert_allclose(adjusted.mean(), rows.groupby("bank")["value"].mean())


def test_zero_is_the_median_speaker_and_no_blank_is_ranked(meetings_warehouse):
    ranking = open_project(meetings_warehouse).series(
        "stance", by="speaker", frequency="all", adjust=True
    )
    assert ranking["speaker"].notna().all()
    assert ranking["value"].median() == pytest.approx(0, abs=1e-12)


def test_monthly_tone_equals_the_index(demo_warehouse):
    index = read_table(demo_warehouse, "sentiment_index").query("series == 'CBSIw'")
    for measure in ("tone", "loughran_mcdonald"):
        series = open_project(demo_warehouse).series(measure)
        assert series["period"].tolist() == index["month"].tolist()
        for column in ("value", "std_error", "documents"):
            np.testing.assert_allclose(series[column], index[column], atol=1e-7)
        assert set(series["lexicon"]) == set(index["lexicon"]) == {"loughran_mcdonald"}


def test_a_lexicon_within_a_theme_is_scored_from_the_text(meetings_warehouse):
    project = open_project(meetings_warehouse)
    stored, scored = (
        project.series(m, theme="Labour market") for m in ("tone", "loughran_mcdonald")
    )
    assert len(stored) > 20
    assert stored["value"].tolist() == pytest.approx(scored["value"].tolist())


def test_filters_and_a_group_of_banks(demo_warehouse, meetings_warehouse):
    groups = {"names.bank_groups": {"Both": ["bank of arcadia", "Reserve Bank of Borealia"]}}
    pooled = open_project(demo_warehouse, groups).series(banks="both", frequency="all")
    assert pooled[["bank", "documents"]].to_numpy().tolist() == [["Both", 432]]
    project = open_project(meetings_warehouse)
    voters = project.series(
        "stance", by="speaker", frequency="all", where="voter = 'yes'", since="2021-01-01"
    )
    assert dict(zip(voters["speaker"], voters["documents"], strict=True)) == {
        "Member B": 4,
        "Member C": 4,
    }
    assert len(project.series("stance", speakers="member a", frequency="document")) == 24


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measure": "stanse"}, "stance"),
        ({"measure": "attention"}, "--theme"),
        ({"theme": "inflaton"}, "inflation"),
        ({"by": "votr"}, "voter"),
        ({"frequency": "week"}, "quarter"),
        ({"speakers": "Nobody"}, "Nobody"),
        ({"where": "voter = "}, "--where"),
        ({"where": "1; DROP TABLE documents"}, "--where"),
    ],
)
def test_bad_options_name_their_cause(meetings_warehouse, options, message):
    with pytest.raises(UserError, match=message):
        open_project(meetings_warehouse).series(**options)


@pytest.mark.parametrize("measure", ["stance", "tone"])
def test_forward_looking_sentences_alone(meetings_warehouse, measure):
    rows = read_table(meetings_warehouse, "sentences").query("forward_looking")
    sums = rows.groupby("doc_id").sum(numeric_only=True)
    expected = {
        "stance": rows.groupby("doc_id")["stance"].mean(),
        "tone": (sums["positive"] - sums["negative"]) / (sums["positive"] + sums["negative"]),
    }[measure].dropna()
    actual = open_project(meetings_warehouse).series(
        measure, frequency="document", forward_looking=True
    )
    assert len(expected)
    assert actual.set_index("doc_id")["value"].to_dict() == pytest.approx(expected.to_dict())


def test_a_stored_speakers_terminal_codes_reach_no_error(spark, tmp_path):
    project = open_project(tmp_path)
    project.ingest(pd.DataFrame(demo.generate_speeches()[:1]).assign(speaker="Ann \x1b[2JLee\x9b"))
    with pytest.raises(UserError, match="Ann") as raised:
        project.show("documents", speakers="Nobody")
    assert str(raised.value).isprintable()


def test_a_meeting_has_the_documents_since_the_previous_one(meetings_warehouse, tmp_path):
    project = Project(meetings_warehouse)
    days = project.series("stance", frequency="document").set_index("period")["value"]
    meetings = project.series("stance", kinds="statement", frequency="day")["period"].tolist()
    expected = {
        end: days[(days.index < end) & (days.index >= start)].mean()
        for start, end in zip([days.index.min(), *meetings], meetings, strict=False)
    }
    actual = project.series("stance", frequency="meeting").set_index("period")["value"]
    assert actual.to_dict() == pytest.approx(expected)
    (path := tmp_path / "meetings.csv").write_text("date\n2016-02-16\n")
    [count] = project.series("stance", frequency="meeting", meetings=path)["documents"]
    assert count == 3
