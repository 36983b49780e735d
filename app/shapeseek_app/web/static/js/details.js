// The dialog for one model: preview, facts, tags and what can be done with it.

import * as api from "./api.js";
import { $, element, fromTemplate } from "./dom.js";
import { fileName, folderOf, number, size } from "./format.js";
import { refreshLibrary } from "./library.js";
import { showPreview } from "./preview.js";
import { dropMark, searchLike } from "./query.js";

const dialog = $("#details");
let model;

export function openDetails(opened) {
  model = opened;
  const matchedView = api.matchedViewUrl(model);
  $("#details-name").textContent = fileName(model.name);
  $("#details-error").textContent = "";
  $("#matched").hidden = !matchedView;
  $("#matched img").replaceWith(element("img", { alt: "", ...(matchedView && { src: matchedView }) }));
  $("#download").href = api.originalUrl(model);
  $("#download").hidden = model.photos.length > 0;
  // The clipboard exists only on loopback and over TLS. Elsewhere the path can be selected.
  $("#copy-path").hidden = !model.path || !navigator.clipboard;
  $("#copy-path span").textContent = "Copy path";
  showFacts();
  showTags();
  dialog.showModal();
  showPreview($("#stage"), model, showError);
}

function showFacts() {
  const facts = {
    Folder: folderOf(model.name),
    Format: model.photos.length ? "" : model.format.toUpperCase(),
    Photos: model.photos.length,
    Triangles: model.triangles && number(model.triangles),
    Size: size(model.extents),
    Path: model.path,
  };
  const row = ([term, value]) => [element("dt", { textContent: term }), element("dd", { textContent: value })];
  $("#facts").replaceChildren(...Object.entries(facts).filter(([, value]) => value).flatMap(row));
}

function showTags() {
  const chip = (tag) => {
    const node = fromTemplate("tag");
    $("span", node).textContent = tag;
    $("button", node).ariaLabel = `Remove the tag ${tag}`;
    $("button", node).onclick = () => changeTags({ remove: [tag] }).catch(showError);
    return node;
  };
  $("#tags").replaceChildren(...model.tags.map(chip));
}

function showError(error) {
  $("#details-error").textContent = error.message;
}

async function changeTags(change) {
  const changed = model;
  changed.tags = (await api.changeTags(changed, change)).tags;
  $("#details-error").textContent = "";
  showTags();
  await refreshLibrary({ edited: true });
}

async function remove() {
  const outcome = model.path ? "The file stays where it is." : "Its uploaded file is deleted too.";
  if (!confirm(`Remove ${model.name} from the library? ${outcome}`)) return;
  await api.removeModel(model);
  dropMark(model.name);
  dialog.close();
  await refreshLibrary({ edited: true });
}

async function copyPath() {
  await navigator.clipboard.writeText(model.path);
  $("#copy-path span").textContent = "Copied";
}

$("#new-tag").addEventListener("submit", (event) => {
  event.preventDefault();
  changeTags({ add: [$("#new-tag input").value.trim()] }).catch(showError);
  event.target.reset();
});
$("#details-like").addEventListener("click", () => {
  dialog.close();
  searchLike(model);
});
$("#remove").addEventListener("click", () => remove().catch(showError));
$("#copy-path").addEventListener("click", () => copyPath().catch(showError));
dialog.addEventListener("close", () => dialog.open || $("#stage").replaceChildren());
