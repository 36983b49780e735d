"""Serves a library's page and drives it in Chromium, for the page's benchmark and its tests."""

import os
import shutil
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from shapeseek import local
from shapeseek.rpc.access import Tokens
from shapeseek.rpc.addresses import ANY_LOOPBACK_PORT
from shapeseek_app.launcher.page import page_server
from shapeseek_app.launcher.settings import Settings


def served_page(folder: Path, tokens: Tokens | None = None) -> AbstractContextManager[str]:
    """Serve the page of a library folder on a free loopback port, and give its URL."""
    connection = local.attach(folder)
    settings = Settings(web_listen=ANY_LOOPBACK_PORT, tokens=tokens or Tokens())
    return page_server(settings, connection.address, connection.token, grace=1)


@contextmanager
def chromium() -> Iterator[Browser]:
    """Start SHAPESEEK_TEST_BROWSER, the Chromium on PATH, or else Playwright's own."""
    path = os.environ.get("SHAPESEEK_TEST_BROWSER") or shutil.which("chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path)
        try:
            yield browser
        finally:
            browser.close()


def draw(page: Page, stroke: np.ndarray) -> None:
    """Draw (N, 2) positions, from 0 to 1, on the page's canvas with the mouse."""
    box = page.locator("#sketchpad canvas").bounding_box()
    assert box, "the canvas is not shown"
    first, *rest = (stroke * box["width"] + (box["x"], box["y"])).tolist()
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point)
    page.mouse.up()
