"""How long after the pen lifts the page shows results, in a real browser.

The clock runs in the page, from the pointerup event to the end of the frame that shows the cards.
Thumbnails that the browser has not seen yet may arrive later.
"""

from collections.abc import Iterator
from itertools import islice

from playwright.sync_api import Page

from benchmarks.browsing import chromium, draw, served_page
from benchmarks.speed.bench import Bench, served
from benchmarks.speed.measuring import heading, row, spread
from shapeseek_app import demo

_WARMING = 4
_STROKES = 20

_TIME_NEXT_STROKE = """() => {
  const afterPaint = () => new Promise((done) =>
    requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
  const shown = (selector, options, isReady) => new Promise((done) => {
    const observer = new MutationObserver(() => {
      if (!isReady()) return;
      observer.disconnect();
      done(afterPaint());
    });
    observer.observe(document.querySelector(selector), options);
  });
  const lifted = new Promise((done) => addEventListener("pointerup", done, { once: true }));
  window.timing = lifted.then(async ({ timeStamp }) => {
    const first = shown("#grid", { childList: true }, () => document.querySelector("#grid .card"));
    const final = shown("#results", { attributes: true }, () => results.ariaBusy === "false");
    await final;
    if (!document.querySelector("#grid .card")) throw new Error(results.innerText);
    return [await first - timeStamp, await final - timeStamp];
  });
}"""


def time_strokes(page: Page) -> Iterator[tuple[float, float]]:
    """Draw each demo sketch. Yield the milliseconds to each stroke's first and final results."""
    for kind in demo.SKETCH_KINDS:
        for stroke in demo.strokes(kind, 1):
            page.wait_for_selector("#results[aria-busy=false]")
            page.evaluate(_TIME_NEXT_STROKE)
            draw(page, stroke)
            yield page.evaluate("timing")
        page.click("#clear")


def run(bench: Bench) -> None:
    heading(
        "From lifting the pen to results, in Chromium: median ms (95th percentile)",
        *("Preset", "Strokes", "First results", "Final results"),
    )
    for preset in bench.presets:
        folder = bench.real_library(preset)
        with served(folder), served_page(folder) as url, chromium() as browser:
            page = browser.new_page(viewport={"width": 1280, "height": 800})
            page.goto(url)
            strokes = islice(time_strokes(page), _WARMING, _WARMING + bench.repeats(_STROKES))
            first, final = zip(*strokes, strict=True)
        row(preset, len(first), spread(first), spread(final))
