"""Pages in headless Chromium, with the network off."""

import shutil
from urllib.parse import urlencode

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from cbtext_spark import Project, demo
from tests.report.corpus import generate_documents
from tests.report.pages import MARKUP, SOURCE_URL, wait_until_drawn
from tests.support import find_program, open_project, write_rows

BROWSER_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
]


@pytest.fixture(scope="package")
def updated(tutorial, tmp_path_factory):
    """The tutorial's warehouse plus meetings, then a gap and speeches made of markup."""
    directory = tmp_path_factory.mktemp("report")
    project = Project(shutil.copytree(tutorial / "warehouse", directory / "warehouse"))
    first, second = demo.generate_speeches(seed=5)[:2]
    late = {"date": "2022-09-09", "title": MARKUP, "speaker": MARKUP, "url": SOURCE_URL}
    rows = [first | late, second | late | {"bank": MARKUP, "url": "javascript:window.ran=1"}]
    meetings = write_rows(directory / "meetings.csv", demo.generate_meetings())
    project.update([write_rows(directory / "late.csv", rows), meetings])
    project.report(directory / "report.html")
    return directory


@pytest.fixture(scope="package")
def varied_directory(tutorial, tmp_path_factory):
    """The tutorial's warehouse plus banks with gaps and changing sources, and every optional part."""
    directory = tmp_path_factory.mktemp("varied")
    project = open_project(shutil.copytree(tutorial / "warehouse", directory / "warehouse"))
    project.update(pd.DataFrame(generate_documents()))
    project.regress(tutorial / "cbtext-demo/rates.csv", robustness=True, seeds=1)
    project.measure()
    speeches = pd.DataFrame(demo.generate_speeches(seed=8)[:80])
    labels = speeches["title"].eq(speeches["title"][0]).map({True: "positive", False: "negative"})
    speeches.assign(text=speeches["text"].str[:80], label=labels).to_csv(directory / "mood.csv")
    project.classify(train=directory / "mood.csv")
    project.report(directory / "report.html")
    return directory


@pytest.fixture(scope="package")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=find_program("chromium"), args=BROWSER_ARGUMENTS
        )


@pytest.fixture
def open_report(browser):
    errors = []

    def open_report(directory, is_phone=False, **state):
        width, height = (320, 720) if is_phone else (1366, 768)
        viewport = {"width": width, "height": height}
        page = browser.new_context(offline=True, viewport=viewport, has_touch=is_phone).new_page()
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda sent: sent.url.startswith("http") and errors.append(sent))
        page.goto(f"{(directory / 'report.html').as_uri()}#{urlencode(state, doseq=True)}")
        return wait_until_drawn(page)

    yield open_report
    for context in browser.contexts:
        context.close()
    assert not errors
