"""How long after the pen lifts the page shows results, in a real browser.

    python -m benchmarks.page_latency LIBRARY_FOLDER [--rounds N]

The clock runs in the page, from the pointerup event to the end of the frame that shows the cards.
Thumbnails that the browser has not seen yet may arrive later.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from playwright.sync_api import Page

from benchmarks.browsing import chromium, draw, served_page
from shapeseek_app import demo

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


def time_strokes(page: Page, seed: int) -> Iterator[tuple[float, float]]:
    """Draw each demo sketch. Yield the milliseconds to each stroke's first and final results."""
    for kind in demo.SKETCH_KINDS:
        for stroke in demo.strokes(kind, seed):
            page.wait_for_selector("#results[aria-busy=false]")
            page.evaluate(_TIME_NEXT_STROKE)
            draw(page, stroke)
            yield page.evaluate("timing")
        page.click("#clear")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", type=Path)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()

    with served_page(arguments.library) as url, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(url)
        list(time_strokes(page, seed=0))  # Warms the services.
        seeds = range(1, arguments.rounds + 1)
        times = np.array([pair for seed in seeds for pair in time_strokes(page, seed)])

    print(f"{len(times)} strokes")
    for label, column in zip(("first results", "final results"), times.T, strict=True):
        median, tail = np.percentile(column, [50, 95])
        print(f"{label}: median {median:.0f} ms, 95th percentile {tail:.0f} ms")


if __name__ == "__main__":
    main()
