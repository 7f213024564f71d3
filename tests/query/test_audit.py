import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import audit as audit_benchmark
from cbtext_spark import Project, UserError
from cbtext_spark.query.audit import correct_mean
from tests.support import get_data_path, read_table

LABELS = {1: "Ｈawkish.", 0: "neutral ", -1: "-1"}


@given(st.integers(0, 2**32), st.floats(0, 1), st.booleans())
def test_the_estimate_equals_ppi_pythons(seed, error_rate, is_weighted):
    from ppi_py import ppi_mean_pointestimate

    rng = np.random.default_rng(seed)
    labels = rng.integers(0, 2, 900).astype(float)
    predictions = np.where(rng.random(900) < error_rate, 1 - labels, labels)
    weights = 1 + is_weighted * 3 * rng.random(900)
    population = pd.DataFrame({"value": predictions, "weight": weights})
    sample = labels[:100], predictions[:100]
    expected = ppi_mean_pointestimate(*sample, predictions, w=weights[:100], w_unlabeled=weights)
    assert correct_mean(*sample, weights[:100], population, 0).value == pytest.approx(
        expected.item()
    )


def test_intervals_cover_the_public_labels_and_beat_the_audit_alone():
    get_data_path("sentences")
    for result in audit_benchmark.run_benchmark().values():
        assert 0.93 <= result["fixed_corpus_coverage"] <= 0.97
        assert result["corrected_width"] < result["audit_alone_width"]


@pytest.fixture
def true_stances(meetings_warehouse):
    """Each sentence, with a true stance that the model has right in only three of four."""
    rows = read_table(meetings_warehouse, "sentences")
    is_wrong = np.random.default_rng(0).random(len(rows)) < 0.25
    return rows[["doc_id", "sentence_index"]].assign(actual=rows["stance"].mask(is_wrong, -1))


def draw_audit(project, true_stances, n=300, seed=0, **options):
    rows = project.sample(n, seed=seed, **options).merge(true_stances)
    return rows.assign(label=rows.pop("actual").map(LABELS))


def test_an_audit_removes_the_bias_of_a_favoured_sample(meetings_warehouse, true_stances, tmp_path):
    project = Project(meetings_warehouse)
    expected = true_stances.groupby("doc_id")["actual"].mean().mean()
    results = []
    for seed in range(12):
        draw_audit(project, true_stances, seed=seed, query="risen").to_csv(
            path := tmp_path / "a.csv", sep=";", decimal=","
        )
        results.append(project.series("stance", frequency="all", audit=path))
    rows = pd.concat(results)
    assert (rows["uncorrected"] > expected + 0.15).all()
    assert rows["value"].mean() == pytest.approx(expected, abs=0.04)
    assert ((rows["low"] < expected) & (expected < rows["high"])).sum() >= 10


def test_a_group_with_too_few_rows_says_so(meetings_warehouse, true_stances, tmp_path):
    project = Project(meetings_warehouse)
    sheet = draw_audit(project, true_stances)
    sheet.astype({"sentence_index": float}).to_csv(path := tmp_path / "a.csv")
    rows = project.series("stance", by="kind", frequency="all", audit=path).set_index("kind")
    assert rows["audited"].to_dict() == {
        "speech": sheet["speaker"].count(),
        "statement": sheet["speaker"].isna().sum(),
    }
    assert rows["value"].isna().to_dict() == {"speech": False, "statement": True}
    assert "too few" in rows["note"]["statement"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda rows: rows.query("label != '-1'"), "rows were added or removed"),
        (lambda rows: rows[["text", "label"]], "not a random sample"),
        (lambda rows: rows.replace({"label": {"-1": ""}}), "have no label"),
        (lambda rows: rows.replace({"label": {"-1": "dovsh"}}), "'dovsh' is no class"),
        (lambda rows: rows.assign(probability=0), "above 0"),
    ],
)
def test_a_sheet_that_is_not_a_whole_random_sample_is_refused(
    meetings_warehouse, true_stances, tmp_path, edit, message
):
    project = Project(meetings_warehouse)
    edit(draw_audit(project, true_stances, 50)).to_csv(path := tmp_path / "a.csv")
    with pytest.raises(UserError, match=message):
        project.series("stance", audit=path)


def test_a_sample_of_a_narrower_selection_is_refused(meetings_warehouse, true_stances, tmp_path):
    project = Project(meetings_warehouse)
    draw_audit(project, true_stances, 100, speakers="Member A").to_csv(path := tmp_path / "a.csv")
    with pytest.raises(UserError, match="was drawn from"):
        project.series("stance", audit=path)
    rows = project.series("stance", audit=path, speakers="Member A", frequency="all")
    assert rows["audited"].tolist() == [100]
