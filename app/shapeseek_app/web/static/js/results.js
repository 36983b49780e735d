// The main grid: the best matches for the query or, without one, a page of the library.

import * as api from "./api.js";
import { showCards, showPlaceholders } from "./cards.js";
import { $, showNotice } from "./dom.js";
import { currentFilters, filters, resetFilters, suggestFolders } from "./filters.js";
import { count, number } from "./format.js";
import { library } from "./library.js";
import { currentQuery, query } from "./query.js";

const HITS = 24;
const PAGE_SIZE = 60;

const nextSignal = api.latestOnly();
let top = HITS;
let showsHits = false;
let answeredSketch;
// The tokens of the pages from the first to the one shown.
let pageTokens = [""];
let nextPageToken = "";

/** Fetch and show what the page is asking for now. Any answer still on its way is dropped. */
export async function showResults() {
  const signal = nextSignal();
  const asked = document.body.dataset.view === "search" ? currentQuery() : null;
  showsHits = Boolean(asked);
  $("#results").ariaBusy = true;
  if (!$("#grid .card") && $("#results .notice").hidden) showPlaceholders($("#grid"));
  try {
    for await (const answer of asked ? search(asked, signal) : browse(signal)) {
      if (signal.aborted) return;
      show(answer);
    }
  } catch (error) {
    if (signal.aborted) return;
    show({ title: asked ? "Best matches" : "Library", notice: describeFailure(error) });
  }
  if (!signal.aborted) $("#results").ariaBusy = false;
}

async function* search(asked, signal) {
  for await (const { hits, final } of api.search({ ...asked, top }, currentFilters(), signal)) {
    // After a mark or a filter, the quick answer would only shuffle the cards and put them back.
    if (!final && asked.sketch === answeredSketch) continue;
    if (final) answeredSketch = asked.sketch;
    const tally = count(hits.length, "model");
    yield { title: "Best matches", models: hits, tally, hasMore: hits.length === top };
  }
}

async function* browse(signal) {
  const paging = { page_size: PAGE_SIZE, page_token: pageTokens.at(-1) };
  const page = await api.listModels({ ...currentFilters(), ...paging }, signal);
  const { entries: models, total } = page;
  const before = (pageTokens.length - 1) * PAGE_SIZE;
  const range = `${number(before + 1)}–${number(before + models.length)} of `;
  const tally = (total > models.length ? range : "") + count(total, "model");
  yield { title: "Library", models, tally, hasPrevious: before > 0, next: page.next_token };
}

function show({ title, models = [], tally, hasMore, hasPrevious, next, notice }) {
  nextPageToken = next;
  $("#results-title").textContent = title;
  $("#results-count").textContent = models.length ? tally : "";
  $("#more").hidden = !hasMore;
  $("#previous").hidden = $("#next").hidden = !hasPrevious && !next;
  $("#previous").disabled = !hasPrevious;
  $("#next").disabled = !next;
  showCards($("#grid"), models);
  showNotice($("#results .notice"), models.length ? {} : (notice ?? describeEmptiness()));
  suggestFolders(models);
}

function describeFailure({ status, message: text }) {
  if (status === 400) return { icon: "warning", title: "That cannot be searched for", text };
  return { icon: "warning", title: "Something went wrong", text, action: "Try again", act: showResults };
}

function describeEmptiness() {
  if (Object.keys(currentFilters()).length) {
    const text = "No model passes all of the filters.";
    return { icon: "filter", title: "Nothing here", text, action: "Reset filters", act: resetFilters };
  }
  if (library.info?.models) {
    return { icon: "search", title: "No matches", text: "No other model in the library is like that." };
  }
  return {
    title: "This library is empty",
    text: "Add models here, or run “shapeseek index” on a folder. They appear as they are indexed.",
  };
}

function turnPage(tokens) {
  pageTokens = tokens;
  // Scrolling while the first row is in sight would move the paper under the pen.
  if ($("#grid").getBoundingClientRect().top < 0) scrollTo(0, 0);
  showResults();
}

function startOver() {
  top = HITS;
  turnPage([""]);
}

$("#more").addEventListener("click", () => {
  top += HITS;
  showResults();
});
$("#next").addEventListener("click", () => {
  if (pageTokens.at(-1) !== nextPageToken) turnPage([...pageTokens, nextPageToken]);
});
$("#previous").addEventListener("click", () => {
  if (pageTokens.length > 1) turnPage(pageTokens.slice(0, -1));
});
query.addEventListener("change", startOver);
query.addEventListener("mark", showResults);
filters.addEventListener("change", startOver);
library.addEventListener("edit", showResults);
library.addEventListener("growth", () => {
  // A listing follows indexing. Hits stay put, as the user may be reaching for one.
  if ($("#results").ariaBusy === "false" && !showsHits) showResults();
});
