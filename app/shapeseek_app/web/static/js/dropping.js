// Dropped and pasted files: the Library view adds them, and the others search by them.

import { $ } from "./dom.js";
import { searchByFiles } from "./query.js";
import { addFiles } from "./uploads.js";

const cover = $("#drop-cover");

const adds = () => document.body.matches("[data-view=library][data-can~=write]");

function receive(event, { files }) {
  if (files.length === 0) return;
  event.preventDefault();
  if (!$("dialog[open]")) (adds() ? addFiles : searchByFiles)([...files]);
}

addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  cover.textContent = adds() ? "Drop to add to the library" : "Drop to search";
  cover.hidden = Boolean($("dialog[open]"));
});
addEventListener("dragleave", ({ relatedTarget }) => {
  if (!relatedTarget) cover.hidden = true;
});
addEventListener("drop", (event) => {
  cover.hidden = true;
  receive(event, event.dataTransfer);
});
addEventListener("paste", (event) => receive(event, event.clipboardData));
