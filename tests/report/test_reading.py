"""What a first-time reader does, with real keys and pointer moves, and what the page then says."""

import os

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from cbtext_spark import Project
from cbtext_spark.report.answers import describe_answer
from cbtext_spark.report.topic_rows import separate_points
from tests import servers
from tests.report.corpus import ATLANTA, ECB, ENGLAND, JAPAN, SPEAKER_COUNT
from tests.report.pages import (
    ARCADIA,
    BOREALIA,
    download_rows,
    get_centre,
    get_plotted_rows,
    locate_marks,
    select_options,
    wait_until_drawn,
)
from tests.support import FED, ROOT, find_program, read_table


def type_period(page, since, until=""):
    page.click("#choose-from")
    page.keyboard.type(f"{since}")
    page.keyboard.press("Tab")
    page.keyboard.type(until)
    return wait_until_drawn(page)


def test_a_period_is_typed_key_by_key(open_report, varied_directory):
    page = type_period(open_report(varied_directory), "January 2019", "December 2020")
    assert page.inner_text("#index .subtitle").endswith("2019-01 to 2020-12")
    assert page.input_value("#choose-from") == "January 2019"
    assert page.input_value("#choose-to") == "December 2020"
    for text, month in (("2020-03", "2020-03"), ("11/2020", "2020-11"), ("2021", "2021-12")):
        page.keyboard.press("Control+A")
        page.keyboard.type(f"{text}\n")
        assert wait_until_drawn(page).inner_text("#index .subtitle").endswith(month)
    for text, problem in (("Smarch 2020", "is not a month"), ("2018", "From is after To")):
        page.keyboard.press("Control+A")
        page.keyboard.type(f"{text}\n")
        assert problem in page.inner_text("#period-problem")


def test_a_period_is_typed_in_firefox(varied_directory, tmp_path):
    directory = ROOT / ".tools/firefox/bin"
    options = webdriver.FirefoxOptions()
    options.binary_location = find_program("firefox-esr")
    options.add_argument("-headless")
    options.set_preference("network.dns.disabled", True)
    service = webdriver.FirefoxService(
        find_program("geckodriver", directory), env=os.environ | {"HOME": str(tmp_path)}
    )
    with webdriver.Firefox(options, service) as driver:
        driver.set_window_size(1366, 768)
        driver.get((varied_directory / "report.html").as_uri())
        servers.wait_until(lambda: driver.execute_script("return Boolean(window.report)"))
        driver.find_element("id", "choose-from").send_keys("January 2019", Keys.TAB)
        driver.switch_to.active_element.send_keys("December 2020")
        subtitle = driver.find_element("css selector", "#index .subtitle")
        servers.wait_until(lambda: subtitle.text.endswith("2019-01 to 2020-12"), 20)
        assert driver.find_element("id", "choose-from").get_property("value") == "January 2019"


def test_word_charts_name_the_whole_years_that_they_count(open_report, varied_directory):
    page = type_period(open_report(varied_directory), "February 2020", "March 2020")
    assert "whole years 2020 to 2020" in page.inner_text("#words .subtitle")
    assert download_rows(page, "words")[0].endswith("whole-years-2020-to-2020.csv")
    assert set(get_plotted_rows(page, "topic_years", "rect")["documents"]) == {6}


def test_the_comparison_says_when_means_are_taken_out(open_report, varied_directory):
    page = open_report(varied_directory, compared=FED, measure="tone")
    assert "own mean" not in page.inner_text("#compare")
    page.click("#choose-centred")
    assert "own mean over the period is taken out" in wait_until_drawn(page).inner_text("#compare")
    page.mouse.move(*get_centre(locate_marks(page, "compare", "points").nth(30)), steps=2)
    page.wait_for_timeout(100)  # the scroll event hides a tooltip
    page.mouse.move(*get_centre(locate_marks(page, "compare", "points").nth(31)), steps=2)
    assert "less the bank's own mean" in page.inner_text("#tooltip")


def test_a_change_of_sources_is_marked(open_report, varied_directory):
    page = open_report(varied_directory, bank=ECB)
    for chart in ("index", "attention", "stances", "shares", "topic_years"):
        assert page.locator(f"#{chart} .sources_marks line").count() == 1
        assert "speech: 10 in 2019, 1 in 2020" in page.inner_text(f"#{chart}")
    select_options(page, kind="speech")
    assert not page.locator(".sources_marks line").count()
    assert set(get_plotted_rows(page, "kinds", "rect")["kind"]) > {"speech", "statement"}


def test_a_thin_cell_is_faded_and_has_its_count(open_report, varied_directory):
    for bank, opacity in ((ATLANTA, "0.25"), (FED, "1")):
        page = open_report(varied_directory, bank=bank)
        cells = get_plotted_rows(page, "stances", "rect")
        index = cells["sentences"].idxmin() if bank == ATLANTA else cells["sentences"].idxmax()
        assert locate_marks(page, "stances", "rect").nth(index).get_attribute("opacity") == opacity
        counts = page.locator("#stances .counts_marks text").all_text_contents()
        assert counts == [str(count) for count in cells["sentences"] if count < 20]
    for chart in ("attention", "stances"):
        assert "mean over documents" in page.inner_text(f"#{chart}")


def test_the_briefing_names_gaps_and_follows_the_period(open_report, varied_directory):
    page = open_report(varied_directory, bank=ATLANTA)
    assert "Nothing earlier to compare with." in page.inner_text("#briefing-themes")
    select_options(page, bank=JAPAN)
    assert "between March 2016 and June 2021" in page.inner_text("#briefing-themes")
    select_options(page, bank=FED)
    assert "This is 7 months before the months above" in page.inner_text("#briefing-redline")
    type_period(page, "November 2021")
    assert page.inner_text("#briefing-period") == "November 2021 to December 2021"
    assert "outside the chosen period" in page.inner_text("#briefing-redline")
    select_options(page, bank=JAPAN)
    assert "end in June 2021, before the chosen period" in page.inner_text("#briefing-period")


def test_the_last_decision_may_be_minutes_or_have_a_reason(open_report, varied_directory, cli):
    page = open_report(varied_directory, bank=ENGLAND)
    assert "The last minutes: 16 December 2021" in page.inner_text("#briefing-redline")
    assert "{+raise+}" in cli("diff", "--bank", "BoE", "-w", varied_directory / "warehouse")
    select_options(page, bank=JAPAN)
    assert "no statements or minutes" in page.inner_text("#briefing-redline")
    with pytest.raises(Exception, match="no statements or minutes, only these kinds .*: speech"):
        Project(varied_directory / "warehouse").diff(JAPAN)


def test_every_topic_has_its_own_number(open_report, varied_directory):
    page = open_report(varied_directory)
    numbers = page.locator("#map .numbers_marks text")
    topics = read_table(varied_directory / "warehouse", "topics")["topic"]
    assert numbers.all_text_contents() == list(map(str, topics))
    page.mouse.click(*get_centre(numbers.last))
    assert page.input_value("#choose-topic") == str(topics.max())
    points = separate_points(np.r_[np.zeros((58, 2)), np.eye(2)])
    assert np.sort(np.linalg.norm(points[:, None] - points, axis=2))[:, 1].min() > 0.05


def test_the_speakers_at_both_ends_are_shown(open_report, varied_directory):
    page = open_report(varied_directory, bank=FED)
    ranking = download_rows(page, "speakers")[1]["speaker"].tolist()
    assert len(ranking) == SPEAKER_COUNT
    plotted = get_plotted_rows(page, "speakers", "points")["speaker"].tolist()
    assert plotted == ranking[:15] + ranking[-15:]


def test_a_list_in_the_top_bar_leaves_the_page_where_it_is(open_report, varied_directory):
    page = open_report(varied_directory)
    page.evaluate("scrollTo(0, 3000)")
    box = page.locator("#choose-measure").bounding_box()
    page.mouse.click(box["x"] + 20, box["y"] + 10)
    for key in ("Escape", "Tab"):
        page.keyboard.press(key)
    assert page.evaluate("document.activeElement.id") == "choose-theme"
    assert page.evaluate("scrollY") == 3000


def test_a_click_that_slips_selects_a_month(open_report, varied_directory):
    page = open_report(varied_directory, measure="tone")
    x, y = get_centre(locate_marks(page, "index", "points").nth(51))
    page.mouse.move(x - 1, y)
    page.mouse.down()
    page.mouse.move(x + 1, y, steps=2)
    page.mouse.up()
    assert page.input_value("#choose-month") == "2020-04"
    assert page.input_value("#choose-from") == ""


def test_a_months_other_documents_open_and_missing_sentences_are_explained(
    open_report, varied_directory
):
    page = open_report(varied_directory, bank=FED, month="2020-06")
    count = page.locator("#documents article:visible").count()
    page.click("#documents summary")
    assert count < page.locator("#documents article:visible").count() == 3
    assert "a sentence only for the 2 documents" in page.inner_text("#documents")
    select_options(page, theme="inflation")
    assert "no sentences by theme" in page.inner_text("#documents")


def test_compared_banks_are_swapped_limited_and_undone(open_report, varied_directory):
    page = open_report(varied_directory, compared=[BOREALIA, FED, ECB, ENGLAND])
    for _ in range(2):
        page.click("#add-bank")
    assert "At most 5" in page.inner_text("#compare-problem")
    chips = page.locator(".chip").all_inner_texts()
    assert chips[0] == f"{BOREALIA} ×"
    select_options(page, bank=BOREALIA)
    assert page.locator(".chip").all_inner_texts() == [f"{ARCADIA} ×", *chips[1:]]
    page.go_back()
    page.wait_for_function(
        "bank => document.querySelector('#choose-bank').value == bank", arg=ARCADIA
    )
    assert page.locator(".chip").all_inner_texts() == chips


def test_the_regression_has_an_answer_or_names_the_banks_with_one(open_report, varied_directory):
    page = open_report(varied_directory)
    row = read_table(varied_directory / "warehouse", "regression").query(
        "bank == @ARCADIA and specification == 'mon_pol' and term == 'MON_POL'"
    )
    answer = page.inner_text(".answer:visible")
    assert answer.startswith("Not clearly") == (row["p_value"].item() >= 0.05)
    assert "in the table" in page.locator("#curve svg").text_content()
    select_options(page, bank=JAPAN)
    assert page.inner_text("#the-decisions").endswith(f"These have one: {ARCADIA}; {BOREALIA}.")


def test_an_answer_claims_only_what_is_significant():
    assert describe_answer("stance", 2, 0.2, "better").startswith("Not clearly")
    assert describe_answer("stance", 2, 0.01, "better").startswith("Yes")
    assert describe_answer("CBSIw", -2, 0.01, "no difference") == (
        "In the sample, yes: after a higher tone, a rise in rates is less likely, but it makes no "
        "clear difference to forecasts."
    )


def test_typing_fed_finds_the_board(open_report, varied_directory):
    for bank in (ARCADIA, FED):
        page = open_report(varied_directory, bank=bank)
        page.focus("#choose-bank")
        page.keyboard.type("Fed")
        assert page.input_value("#choose-bank") == FED


def test_a_phone_has_links_the_whole_redline_and_readable_charts(open_report, varied_directory):
    page = open_report(varied_directory, is_phone=True, bank=ENGLAND)
    assert "Key: added removed" in page.inner_text("#briefing-redline")
    assert page.locator(".redline ins", has_text="raise").is_visible()
    page.tap(".redline summary")
    assert page.locator(".redline p:visible").count() >= 7
    documents = read_table(varied_directory / "warehouse", "documents").query("bank == @ENGLAND")
    shown = page.locator(".redline :is(span, ins)").all_inner_texts()
    assert " ".join(shown).split() == documents.sort_values("date")["clean_text"].iloc[-1].split()
    select_options(page, bank=ARCADIA)
    page.tap("nav a[href='#the-topics']")
    assert 0 <= page.locator("#the-topics").bounding_box()["y"] < 100
    assert page.locator("nav").bounding_box()["y"] == 0
    assert len(get_plotted_rows(page, "topic_line", "symbol")) == 6
    assert locate_marks(page, "attention", "rect").first.bounding_box()["width"] >= 14


def test_a_class_is_a_measure(open_report, varied_directory):
    page = open_report(varied_directory, measure="mood:positive")
    expected = Project(varied_directory / "warehouse").series("mood:positive", banks=ARCADIA)[
        "value"
    ]
    np.testing.assert_allclose(
        get_plotted_rows(page, "index", "points")["value"], expected, atol=1e-3
    )
    assert expected.nunique() > 5


def test_no_quotes_leaves_out_all_source_text(open_report, varied_directory, tmp_path, cli):
    cli(
        "report",
        "--no-quotes",
        "--out",
        tmp_path / "report.html",
        "-w",
        varied_directory / "warehouse",
    )
    script = "import('data').then(({tables}) => JSON.stringify(tables))"
    for directory, has_text in ((varied_directory, True), (tmp_path, False)):
        page = open_report(directory, bank=FED)
        assert bool(page.locator("blockquote, .redline").count()) == has_text
        assert ("These pressures are" in page.evaluate(script)) == has_text
    assert "Rate decision: a rise" in page.inner_text("#briefing-redline")
    assert "without source text" in page.inner_text("#documents")
