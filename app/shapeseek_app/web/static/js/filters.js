// The filters that narrow both searching and browsing.

import { $ } from "./dom.js";
import { folderOf, number } from "./format.js";
import { library } from "./library.js";

const form = $("#filters");
const folders = new Set();

/** Fires "change". */
export const filters = new EventTarget();

export const currentFilters = () =>
  Object.fromEntries([...new FormData(form)].filter(([, value]) => value !== ""));

export const resetFilters = () => form.reset();

/** Offer the folders of these models, and the folders above them, as completions. */
export function suggestFolders(models) {
  for (const { name } of models) {
    for (let folder = folderOf(name); folder && !folders.has(folder); folder = folderOf(folder)) {
      folders.add(folder);
      $("#folders").append(new Option(folder, folder));
    }
  }
}

function offer(select, counts, label) {
  // A choice stays on offer after its last model has gone, until the user leaves it.
  const chosen = select.value;
  const values = [...new Set([...Object.keys(counts), chosen])].filter(Boolean).sort();
  const amounts = new Map(Object.entries(counts));
  const option = (value) => new Option(`${label(value)} (${number(amounts.get(value) ?? 0)})`, value);
  select.replaceChildren(new Option("Any", ""), ...values.map(option));
  select.value = chosen;
}

function announce() {
  const active = Object.keys(currentFilters()).length;
  Object.assign($("#toggle-filters .badge"), { textContent: active, hidden: active === 0 });
  filters.dispatchEvent(new Event("change"));
}

form.addEventListener("change", announce);
// The fields still hold their values while "reset" is being handled.
form.addEventListener("reset", () => setTimeout(announce));
form.addEventListener("submit", (event) => event.preventDefault());
$("#toggle-filters").addEventListener("click", ({ currentTarget }) => {
  form.hidden = !form.hidden;
  currentTarget.ariaExpanded = !form.hidden;
});
library.addEventListener("info", () => {
  if (document.activeElement.matches("#filters select")) return;
  offer(form.elements.tags, library.info.tags, (tag) => tag);
  offer(form.elements.formats, library.info.formats, (format) => format.toUpperCase());
});
