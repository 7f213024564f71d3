"""Each view against the warehouse's tables."""

import re
from importlib.metadata import version

import numpy as np
import pandas as pd
import pytest

from cbtext_spark import Project, demo
from cbtext_spark.report import methods
from cbtext_spark.report.topic_rows import describe_choice
from tests.report.pages import (
    ARCADIA,
    BOREALIA,
    MARKUP,
    SOURCE_URL,
    download_rows,
    get_plotted_rows,
    locate_marks,
    select_options,
)
from tests.support import extract_warehouse, find_spacy_pipeline, read_table


def parse_numbers(text):
    return [float(n.replace("−", "-")) for n in re.findall(r"[+−]?\d\.\d+", text)]


def read_measures(directory, theme="all"):
    documents = read_table(directory / "warehouse", "documents").query("bank == @ARCADIA")
    values = read_table(directory / "warehouse", "document_themes")
    rows = documents[["doc_id", "date", "speaker"]].merge(values[values["theme"] == theme])
    return rows.assign(date=pd.to_datetime(rows["date"]))


def test_the_briefing_gives_levels_moves_and_the_redline(open_report, updated):
    page = open_report(updated, to="2021-12")
    rows = read_measures(updated)
    quarters = rows[rows["date"] < "2022"].groupby(rows["date"].dt.to_period("Q"))["stance"]
    (previous, latest) = quarters.mean().tail(2)
    counts = quarters.size()
    variance = np.average(quarters.var(), weights=counts - 1)
    noise = 1.96 * np.sqrt(variance * (1 / counts.tail(2)).sum())
    card = page.inner_text("#briefing-stance")
    assert parse_numbers(card)[:3] == pytest.approx([latest, previous, noise], abs=0.0051)
    assert "Hawkish" in card
    assert ("More hawkish" if latest > previous else "More dovish") in card
    assert "Rate decision: a rise; before, a hold." in page.inner_text("#briefing-redline")
    assert f"{counts.iloc[-1]} documents" in card
    assert ("Beyond noise" in card) == (latest - previous > noise)
    assert "transitory" in " ".join(page.locator(".redline del").all_inner_texts())
    assert "raise" in page.locator(".redline ins").all_inner_texts()
    climate = read_measures(updated, "climate")
    shares = climate.groupby(climate["date"].dt.to_period("Q"))["attention"].mean()
    before, now = shares[:"2021Q4"].tail(2)
    gain = f"Climate {before:.1%} → {now:.1%}"
    assert (gain in page.inner_text("#briefing-themes")) == (now > before)
    assert not re.search("CBSIw|loughran|Kalman", page.inner_text("#the-briefing"))
    scales = page.locator("#scales")
    assert scales.bounding_box()["y"] < 700
    assert "not hawkishness" in scales.inner_text()


def test_the_index_equals_its_table(open_report, updated):
    page = open_report(updated, measure="tone")
    index = read_table(updated / "warehouse", "sentiment_index").dropna(subset="value")
    for bank, label in ((BOREALIA, ""), (ARCADIA, "MON_POL"), (ARCADIA, "")):
        select_options(page, bank=bank, label=label)
        expected = index[(index["bank"] == bank) & (index["series"] == (label or "CBSIw"))]
        plotted = get_plotted_rows(page, "index", "points")
        np.testing.assert_allclose(
            plotted[["value", "trend"]], expected[["value", "filtered"]], atol=1e-4
        )
    assert page.locator("#index .trend_marks path").get_attribute("d").count("M") == 2  # the gap
    select_options(page, measure="stance", kind="statement", theme="policy_rate")
    plotted = get_plotted_rows(page, "index", "points")
    assert plotted["low"].min() >= -1
    assert plotted["high"].max() <= 1
    select_options(page, theme="inflation")
    assert get_plotted_rows(page, "index", "points")["high"].max() == 1  # clipped


def test_every_months_cards_add_up_and_mark_the_counted_words(open_report, updated):
    page = open_report(updated, measure="tone")
    index = read_table(updated / "warehouse", "sentiment_index")
    index = index.query("bank == @ARCADIA and series == 'CBSIw'").dropna(subset="value")
    texts = read_table(updated / "warehouse", "documents")["text"]
    for row in index[index["documents"] > 4].tail(6).itertuples():
        select_options(page, month=str(row.month)[:7])
        parts = parse_numbers(" ".join(page.locator(".contribution").all_inner_texts()))
        assert sum(parts) == pytest.approx(row.value, abs=0.003)
        assert parse_numbers(page.inner_text("#documents .level")) == [round(row.value, 3)]
        assert f"{row.documents} documents" in page.inner_text("#documents")
        bars = get_plotted_rows(page, "labels", "rect")
        assert bars["contribution"].sum() == pytest.approx(row.value, abs=1e-4)
    select_options(page, month="2020-04")
    marked = set(page.locator("#documents mark").all_inner_texts())
    assert marked
    assert marked <= {*demo.POSITIVE_WORDS, *demo.NEGATIVE_WORDS}
    assert texts.str.contains(page.locator("blockquote").first.inner_text()).any()
    select_options(page, measure="stance", month="2021-11")
    marked = set(page.locator("#documents mark").all_inner_texts())
    assert marked & {"raise", "risen", "elevated", "solid", "strong"}
    assert not marked & {"the", "has", "is"}


def test_markup_stays_text(open_report, updated):
    page = open_report(updated, measure="tone", compared=MARKUP)
    assert page.inner_text("#documents a") == MARKUP
    assert page.get_attribute("#documents a", "href") == SOURCE_URL
    assert download_rows(page, "documents")[1]["title"].tolist() == [f"'{MARKUP}"]
    locate_marks(page, "overview", "rect").last.hover()
    assert MARKUP in page.inner_text("#tooltip")
    select_options(page, bank=MARKUP)
    assert page.inner_text("#documents strong") == MARKUP
    assert not page.locator("article a").count()
    assert page.locator("img").count() == 0
    assert page.evaluate("window.ran") is None
    assert "regressions" in page.inner_text("#missing")  # the update left them stale
    assert "cbtext " not in page.inner_text("main")


def test_themes_speakers_and_topics_equal_their_tables(open_report, updated):
    page = open_report(updated)
    rows = read_measures(updated, "inflation")
    for chart, measure in (("attention", "attention"), ("stances", "stance")):
        plotted = get_plotted_rows(page, chart, "rect").query("name == 'Inflation'")
        expected = rows.groupby(rows["date"].dt.year)[measure].mean().dropna()
        np.testing.assert_allclose(plotted["value"], expected, atol=1e-3)
    series = Project(updated / "warehouse").series(
        measure="stance", by="speaker", frequency="all", banks=ARCADIA, min_documents=3
    )
    expected = series.dropna(subset="speaker")
    plotted = get_plotted_rows(page, "speakers", "points")
    assert (
        plotted["speaker"].tolist()
        == expected["speaker"].tolist()
        == [f"Member {c}" for c in "CBA"]
    )
    np.testing.assert_allclose(
        plotted["high"], expected["value"] + 1.96 * expected["std_error"], atol=1e-4
    )
    shares = read_table(updated / "warehouse", "document_topics").merge(rows[["doc_id", "date"]])
    expected = shares.groupby(["topic", shares["date"].dt.year])["share"].mean()
    plotted = get_plotted_rows(page, "topic_years", "rect")
    np.testing.assert_allclose(plotted["value"], expected, atol=2e-3)


def test_word_counts_are_of_the_chosen_bank_and_period(open_report, tutorial):
    page = open_report(tutorial, bank=BOREALIA, **{"from": "2020-01"})
    documents = read_table(tutorial / "warehouse", "documents").query("bank == @BOREALIA")
    documents = documents[documents["date"].astype(str) >= "2020"]
    tokens = read_table(tutorial / "warehouse", "tokens").merge(documents["doc_id"])
    counts = tokens["tokens"].explode().value_counts()
    plotted = get_plotted_rows(page, "words", "rect")
    assert plotted["count"].tolist() == counts[plotted["term"]].tolist() == counts.head(15).tolist()


def test_banks_are_compared_by_level_or_as_deviations(open_report, tutorial):
    page = open_report(tutorial, measure="tone", compared=BOREALIA, centred="on")
    index = read_table(tutorial / "warehouse", "sentiment_index").query("series == 'CBSIw'")
    deviations = index["filtered"] - index.groupby("bank")["value"].transform("mean")
    np.testing.assert_allclose(download_rows(page, "compare")[1]["value"], deviations, atol=1e-4)
    page.uncheck("#choose-centred")
    levels = download_rows(page, "compare")[1]["value"]
    np.testing.assert_allclose(levels, index["filtered"], atol=1e-4)


def test_the_model_and_regression_views(open_report, tutorial):
    page = open_report(tutorial, topic=1, relevance=1)
    warehouse = tutorial / "warehouse"
    terms = read_table(warehouse, "topic_terms").query("topic == 1").nlargest(15, "weight")
    name, rows = download_rows(page, "terms")
    assert name == "terms-topic-1-relevance-1.csv"
    assert rows["term"].tolist() == terms["term"].str.replace("_", " ").tolist()
    page.fill("#choose-relevance", "0")
    ranked = download_rows(page, "terms")[1]["term"].tolist()
    assert get_plotted_rows(page, "terms", "rect")["term"].tolist() == ranked != list(rows["term"])

    noise = read_table(warehouse, "grid_noise")
    plotted = download_rows(page, "coherence")[1]
    np.testing.assert_allclose(plotted["c_v"], noise["c_v_mean"], atol=1e-8)
    assert plotted["chosen_k"][0] == plotted.query("c_v >= threshold")["k"].min()
    assert "within seed noise" in page.inner_text("[data-scope]")

    variants = read_table(warehouse, "regression_robustness").query("bank == @ARCADIA")
    plotted = get_plotted_rows(page, "curve", "symbol")["estimate"]
    expected = variants[variants["term"] == variants["term"].iloc[0]]["estimate"].dropna()
    np.testing.assert_allclose(plotted, expected.sort_values(), atol=1e-8)
    assert len(get_plotted_rows(page, "readability", "symbol")) == demo.YEAR_COUNT
    assert (tutorial / "report-figures/index.pdf").read_bytes().startswith(b"%PDF")
    assert "COVID-19" in (tutorial / "report-figures/index.svg").read_text()


@pytest.mark.parametrize(("k", "phrase"), [(3, "fewer topics"), (4, None), (5, "more topics")])
def test_a_k_at_the_edge_of_the_grid_gets_a_note(k, phrase):
    curve = pd.DataFrame({"k": [3, 4, 5], "c_v": [0.5, 0.6, 0.55], "chosen_k": k})
    text = describe_choice(curve, "your pick of priors, then your pick of K")
    assert phrase in text if phrase else "edge" not in text
    assert "0.600" in text


def test_a_warehouse_of_format_1_has_a_report_of_tone_alone(open_report, spark, tmp_path):
    project = Project(extract_warehouse(tmp_path, format_version=1))
    project.report(tmp_path / "report.html")
    page = open_report(tmp_path)
    assert page.locator("#choose-measure option").all_inner_texts() == [
        "Tone",
        "Share of tone:negative",
        "Share of tone:positive",
    ]
    assert page.locator("#documents mark").count()
    assert "stance" in page.inner_text("#missing")


def test_an_index_by_a_one_sided_lexicon_is_a_further_measure(open_report, warehouse, tmp_path):
    (lexicon := tmp_path / "ice.csv").write_text("word\nglaci*\n")
    settings = {"sentiment.lexicons": [str(lexicon)], "index.lexicon": "ice"}
    Project(warehouse, settings=settings).index()
    Project(warehouse).report(tmp_path / "report.html", ARCADIA)
    index = read_table(warehouse, "sentiment_index").query("bank == @ARCADIA and series == 'CBSIw'")
    month = str(index.loc[index["value"].idxmax(), "month"])[:7]
    page = open_report(tmp_path, measure="score", month=month)
    plotted = get_plotted_rows(page, "index", "points")
    np.testing.assert_allclose(plotted["value"], index["value"], atol=1e-4)
    assert set(page.locator("#documents mark").all_inner_texts()) == {"glacier"}


@pytest.mark.slow
def test_every_type_of_entity_has_a_colour_and_methods_need_no_pyspark_package(
    open_report, warehouse, tmp_path, monkeypatch
):
    text = "Many Americans and Germans heard Jane Austen speak for the World Bank in Paris."
    project = Project(warehouse)
    project.update(pd.DataFrame([{"date": "2022-01-05", "bank": ARCADIA, "text": text}]))
    project.entities(model=find_spacy_pipeline(), since="2022-01-01")
    monkeypatch.setattr(methods, "_SOFTWARE", ("cbtext-spark", "absent"))  # as in a bundle
    project.report(tmp_path / "report.html", ARCADIA)
    page = open_report(tmp_path)
    fills = get_plotted_rows(page, "entities", "rect").groupby("type")["fill"].first()
    assert "group" in fills.index
    assert fills.nunique() == len(fills) == 4
    assert f"Software: cbtext-spark {version('cbtext-spark')}." in page.inner_text("body")
