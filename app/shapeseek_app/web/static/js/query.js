// What is being asked: a drawing or an example, words, and marks on earlier results.

import { thumbnailUrl } from "./api.js";
import { $, onFilesChosen } from "./dom.js";
import { pad } from "./drawing-tools.js";
import { count, extension, fileName } from "./format.js";
import { isImage, isMesh } from "./library.js";

const TYPING_PAUSE_MS = 250;

/** Fires "change" when the question changes, and "mark" when only the marks do. */
export const query = new EventTarget();

/** "good" or "bad", by model name. */
export const marks = new Map();

// While an example stands in for the drawing, this returns its search fields.
let example = null;
let typing;

const announce = (type = "change") => query.dispatchEvent(new Event(type));

/** The fields of a search request, or null if nothing is being asked. */
export function currentQuery() {
  const subject = example ? example() : { sketch: pad.toFile() };
  const text = $("#words").value.trim();
  if (!example && !subject.sketch && !text) return null;
  const marked = (mark) => [...marks.keys()].filter((name) => marks.get(name) === mark);
  return { ...subject, text, lean: $("#lean").value, good: marked("good"), bad: marked("bad") };
}

export function toggleMark(name, mark) {
  if (marks.get(name) === mark) marks.delete(name);
  else marks.set(name, mark);
  showMarks();
  announce("mark");
}

/** A search would be refused for a mark on a model that is gone. */
export function dropMark(name) {
  marks.delete(name);
  showMarks();
}

export function searchLike(model) {
  const fields = () => ({ like: model.name });
  setExample({ fields, label: `Like ${fileName(model.name)}`, picture: thumbnailUrl(model) });
}

/** Search by pictures of one object, or by a model file. Other files go as its side files. */
export function searchByFiles(files) {
  if (files.every(isImage)) return searchByPictures(files);
  const mesh = files.find(isMesh) ?? files.find((file) => !isImage(file));
  const attachments = files.filter((file) => file !== mesh && !isMesh(file));
  return setExample({ fields: () => ({ mesh, attachments }), label: mesh.name });
}

function searchByPictures(files) {
  const [first] = files;
  const isAlone = files.length === 1;
  const kind = $("#example select");
  kind.value = isAlone && extension(first.name) === ".svg" ? "sketch" : "photo";
  setExample({
    fields: () => (kind.value === "sketch" ? { sketch: first } : { photos: files }),
    label: isAlone ? first.name : count(files.length, "photo"),
    picture: URL.createObjectURL(first),
    mayBeDrawing: isAlone,
  });
}

function setExample({ fields = null, label, picture, mayBeDrawing } = {}) {
  example = fields;
  const image = $("#example img");
  URL.revokeObjectURL(image.src);
  image.hidden = !picture;
  if (picture) image.src = picture;
  $("#example p").textContent = label;
  $("#example select").hidden = !mayBeDrawing;
  $("#example").hidden = !example;
  $("#sketchpad").hidden = Boolean(example);
  if (example) location.hash = "search";
  forgetMarks();
  announce();
}

function forgetMarks() {
  marks.clear();
  showMarks();
}

function showMarks() {
  $("#reset-marks").hidden = marks.size === 0;
  $("#reset-marks span").textContent = `Clear ${count(marks.size, "mark")}`;
}

pad.addEventListener("change", () => {
  // Marks outlast further strokes, but not a fresh start.
  if (pad.strokes.length === 0) forgetMarks();
  announce();
});
$("#words").addEventListener("input", () => {
  if (!example && pad.strokes.length === 0) forgetMarks();
  clearTimeout(typing);
  typing = setTimeout(announce, TYPING_PAUSE_MS);
});
$("#reset-marks").addEventListener("click", () => {
  forgetMarks();
  announce("mark");
});
$("#lean").addEventListener("change", () => announce());
$("#example select").addEventListener("change", () => announce());
$("#example button").addEventListener("click", () => setExample());
// The server reads pictures that the browser cannot show, such as HEIC.
$("#example img").addEventListener("error", ({ target }) => (target.hidden = true));
onFilesChosen($("#pick"), $("#pick-files"), searchByFiles);
