// What is known of the library as a whole, kept fresh while it is being indexed.

import * as api from "./api.js";
import { $ } from "./dom.js";
import { extension, number } from "./format.js";

const POLL_WHILE_INDEXING_MS = 1500;
const POLL_MS = 10_000;

/**
 * Fires "info" after each look at the library, "edit" when the page has changed its models, and
 * "growth" when something else has changed how many there are.
 */
export const library = Object.assign(new EventTarget(), { info: null });

export const isMesh = (file) => library.info?.mesh_extensions.includes(extension(file.name));
export const isImage = (file) => library.info?.image_extensions.includes(extension(file.name));

let timer;

/** Look at the library again. `edited` says that the page has just written to it. */
export async function refreshLibrary({ edited = false } = {}) {
  try {
    const info = await api.describeLibrary();
    const grew = info.models !== library.info?.models;
    library.info = info;
    show(info);
    library.dispatchEvent(new Event("info"));
    if (edited || grew) library.dispatchEvent(new Event(edited ? "edit" : "growth"));
  } catch (error) {
    // The views report an outage themselves, and the next look may succeed.
    console.warn(error);
  }
  clearTimeout(timer);
  timer = setTimeout(poll, library.info?.indexing ? POLL_WHILE_INDEXING_MS : POLL_MS);
}

/** A hidden tab stays quiet, which lets an idle server exit. */
function poll() {
  if (!document.hidden) refreshLibrary();
}

function show({ abilities, signed_in: signedIn, indexing }) {
  document.body.dataset.can = abilities.join(" ");
  $("#sign-out").hidden = !signedIn;
  $("#indexing").hidden = !indexing;
  if (!indexing) return;
  Object.assign($("#indexing progress"), { max: indexing.total, value: indexing.done });
  $("#indexing span").textContent = `Indexing ${number(indexing.done)} of ${number(indexing.total)}`;
}

document.addEventListener("visibilitychange", poll);
