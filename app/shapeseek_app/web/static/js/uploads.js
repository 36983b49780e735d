// Adding files to the library, one after another, with progress.

import * as api from "./api.js";
import { $, fromTemplate, onFilesChosen } from "./dom.js";
import { count, extension, sentence } from "./format.js";
import { isMesh, library, refreshLibrary } from "./library.js";

const FOLDER = "uploads";
const SELF_CONTAINED = [".stl", ".off", ".3mf", ".step", ".stp"];
const NAME_TAKEN = 409;

const panel = $("#uploads");
let queue = Promise.resolve();

/** Add the models among `files`. Materials, buffers and textures go with the models. */
export function addFiles(files) {
  const mayRefer = (file) => isMesh(file) && !SELF_CONTAINED.includes(extension(file.name));
  const isSideFile = (file) => library.info?.side_file_extensions.includes(extension(file.name));
  const sideFiles = files.some(mayRefer) ? files.filter(isSideFile) : [];
  // Any other file is sent too, so that the server can say why it is no model.
  for (const mesh of files.filter((file) => !sideFiles.includes(file))) {
    const row = fromTemplate("upload").firstElementChild;
    $(".name", row).textContent = mesh.name;
    $("ul", panel).append(row);
    enqueue(row, { name: `${FOLDER}/${mesh.name}`, mesh, attachments: mayRefer(mesh) ? sideFiles : [] });
  }
}

function enqueue(row, fields) {
  $("button", row).hidden = true;
  report(row, "pending", "Waiting");
  panel.hidden = false;
  queue = queue.then(() => upload(row, fields));
}

async function upload(row, fields) {
  const onProgress = (sent) => report(row, "pending", sent < 1 ? `${Math.floor(sent * 100)}%` : "Indexing…");
  try {
    const { change, warnings } = await api.addModel(fields, onProgress);
    report(row, "done", [change, ...warnings].join(". "));
    refreshLibrary({ edited: true });
  } catch (error) {
    report(row, "failed", error.message);
    $("button", row).hidden = error.status !== NAME_TAKEN;
    $("button", row).onclick = () => enqueue(row, { ...fields, replace: true });
  }
}

function report(row, outcome, message) {
  row.dataset.outcome = outcome;
  $(".state", row).textContent = outcome === "failed" ? message : sentence(message);
  $(".state", row).classList.toggle("error", outcome === "failed");

  const [pending, done, failed] = ["pending", "done", "failed"].map(
    (name) => panel.querySelectorAll(`[data-outcome=${name}]`).length,
  );
  const total = pending + done + failed;
  Object.assign($("progress", panel), { max: total, value: done + failed, hidden: !pending });
  $("h2", panel).textContent = pending
    ? `Adding ${done + failed + 1} of ${total}`
    : `${count(done, "file")} added${failed ? `, ${failed} failed` : ""}`;
}

$("header button", panel).addEventListener("click", () => {
  panel.hidden = true;
  for (const row of panel.querySelectorAll("li:not([data-outcome=pending])")) row.remove();
});
addEventListener("beforeunload", (event) => {
  if ($("[data-outcome=pending]", panel)) event.preventDefault();
});
onFilesChosen($("#add"), $("#add-files"), addFiles);
