"""The page under a mouse, a keyboard, a finger and a printer."""

import pypdfium2

from tests.report.pages import (
    ARCADIA,
    BOREALIA,
    MARKUP,
    get_centre,
    get_plotted_rows,
    locate_marks,
    select_options,
    wait_until_drawn,
)
from tests.support import ROOT, skip_or_fail


def test_each_control_changes_the_charts_and_survives_a_reload(open_report, updated):
    page = open_report(updated)
    charts = ("index", "compare", "overview", "speakers")

    def read_charts():
        return [wait_until_drawn(page).inner_text(f"#{chart}") for chart in charts]

    choices = {"kind": "speech", "measure": "tone", "theme": "inflation", "label": "MON_POL"}
    for control, value in choices.items():
        before = read_charts()
        select_options(page, **{control: value})
        assert all(old != new for old, new in zip(before, read_charts(), strict=True)), control
    page.click("[data-years='2']")
    assert get_plotted_rows(page, "index", "points")["month"].min() >= "2020-10"
    before = read_charts()
    page.reload()
    assert read_charts() == before
    assert page.input_value("#choose-theme") == "inflation"


def test_a_click_selects_the_nearest_point_and_a_drag_zooms(open_report, tutorial):
    page = open_report(tutorial, measure="tone")
    for index, month in ((50, "2020-03"), (51, "2020-04"), (52, "2020-05")):
        page.mouse.click(*get_centre(locate_marks(page, "index", "points").nth(index)))
        assert page.input_value("#choose-month") == month
    for topic in (2, 1):
        page.mouse.click(*get_centre(locate_marks(page, "map", "points").nth(topic)))
        assert page.input_value("#choose-topic") == str(topic)
    points = locate_marks(page, "index", "points")
    (end, _) = get_centre(points.nth(24))
    (start, y) = get_centre(points.nth(12))
    page.mouse.move(start + 3, y)
    page.mouse.down()
    page.mouse.move(end + 3, y, steps=3)
    page.mouse.up()
    assert get_plotted_rows(page, "index", "points")["month"].iloc[[0, -1]].tolist() == [
        "2017-01",
        "2018-01",
    ]


def test_a_bank_has_its_own_latest_month_and_a_readable_axis(open_report, updated):
    page = open_report(updated, measure="tone")
    for bank, month in ((BOREALIA, "2021-12"), (ARCADIA, "2022-09"), (MARKUP, "2022-09")):
        select_options(page, bank=bank)
        assert page.input_value("#choose-month") == month
    labels = page.locator("#index .role-axis-label text").all_text_contents()
    assert any("2022" in label for label in labels)
    assert len(set(labels)) > 6


def test_banks_are_added_by_keyboard_and_keep_their_colors(open_report, updated):
    page = open_report(updated, measure="tone")

    def get_colors(chart, mark, key):
        return dict(get_plotted_rows(page, chart, mark)[[key, "fill"]].to_numpy())

    page.focus("#choose-added")
    page.keyboard.press("ArrowDown")
    assert page.locator(".chip").count() == 0
    for key in ("Tab", "Enter", "Enter"):
        page.keyboard.press(key)
    banks = get_colors("compare", "points", "bank")
    labels = get_colors("shares", "rect", "label")
    assert len(set(banks.values())) == 3
    page.locator(".chip").first.press("Enter")
    assert page.evaluate("document.activeElement.className") == "chip"
    assert get_colors("compare", "points", "bank").items() < banks.items()
    for bank in (BOREALIA, MARKUP):
        select_options(page, bank=bank)
        assert get_colors("compare", "points", "bank").items() <= banks.items()
        assert get_colors("shares", "rect", "label").items() <= labels.items()


def test_a_phone_has_tooltips_and_no_sideways_scroll(open_report, tutorial, updated):
    for directory in (updated, tutorial):
        page = open_report(directory, is_phone=True, measure="tone", compared=[MARKUP, BOREALIA])
        assert page.evaluate("document.documentElement.scrollWidth") == 320
    centre = get_centre(locate_marks(page, "index", "points").nth(51))
    page.evaluate("new Promise(requestAnimationFrame)")  # the scroll event hides a tooltip
    page.touchscreen.tap(*centre)
    assert "2020-04" in page.locator("#tooltip:visible").inner_text()


def test_a_printed_chart_is_whole(open_report, tutorial):
    document = pypdfium2.PdfDocument(open_report(tutorial).pdf(format="A4"))
    page = next(p for p in document if "Month by month" in p.get_textpage().get_text_range())
    text = page.get_textpage()
    labels = text.search("2021")  # the last year on the axis
    right_edges = [text.get_charbox(index + 3)[2] for index, _ in iter(labels.get_next, None)]
    assert 0.8 < max(right_edges) / page.get_width() < 1
    assert "COVID-19" in text.get_text_bounded()


def test_axe_finds_nothing_serious(open_report, tutorial, updated):
    if not (axe := ROOT / ".tools/node_modules/axe-core/axe.min.js").exists():
        skip_or_fail("axe-core is not installed")
    for directory, is_phone in ((tutorial, False), (updated, True)):
        page = open_report(directory, is_phone, measure="tone", compared=BOREALIA)
        page.add_script_tag(content=axe.read_text())
        results = page.evaluate("axe.run({exclude: 'svg'})")
        serious = [v for v in results["violations"] if v["impact"] in ("serious", "critical")]
        assert results["passes"]
        assert not [(v["id"], v["nodes"][0]["html"]) for v in serious]
