import pytest
from playwright.sync_api import expect

from benchmarks.browsing import chromium, served_page
from shapeseek import Filter
from tests.support.waiting import PATIENCE_SECONDS


@pytest.fixture
def library(demo_library):
    """The demo library. Whatever a test uploads to it is removed afterwards."""
    yield demo_library
    if uploads := [entry.name for entry in demo_library.entries(Filter(folder="uploads"))]:
        demo_library.remove(uploads)


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_SECONDS * 1000)
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def url(demo_folder):
    with served_page(demo_folder) as url:
        yield url


@pytest.fixture
def blank_page(browser):
    """A tab that fails its test on a script error or a breach of the page's policy."""
    faults = []
    # Without motion the preview is drawn once, which spares a machine without a GPU.
    with browser.new_context(reduced_motion="reduce") as context:
        context.set_default_timeout(PATIENCE_SECONDS * 1000)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield page
    assert faults == []


@pytest.fixture
def page(blank_page, url, library):
    blank_page.goto(url)
    expect(blank_page.locator("#grid .card")).to_have_count(24)
    return blank_page
