// The page's sketchpad, with its buttons and keyboard shortcuts.

import { $ } from "./dom.js";
import { Sketchpad } from "./sketchpad.js";

export const pad = new Sketchpad($("#sketchpad canvas"));

const ACTIONS = {
  pen: () => setErasing(false),
  eraser: () => setErasing(true),
  undo: () => pad.undo(),
  redo: () => pad.redo(),
  clear: () => pad.clear(),
};

function setErasing(erasing) {
  pad.erasing = erasing;
  $("#pen").ariaPressed = !erasing;
  $("#eraser").ariaPressed = erasing;
}

function showState() {
  const isEmpty = pad.strokes.length === 0;
  $("#undo").disabled = !pad.canUndo;
  $("#redo").disabled = !pad.canRedo;
  $("#clear").disabled = isEmpty;
  $("#sketch-hint").hidden = !isEmpty;
  if (isEmpty) setErasing(false);
}

function actionFor({ key, ctrlKey, metaKey, shiftKey, altKey }) {
  if (altKey) return undefined;
  const shortcuts = ctrlKey || metaKey
    ? { z: shiftKey ? "redo" : "undo", y: "redo" }
    : { p: "pen", e: "eraser", delete: "clear", backspace: "clear" };
  return ACTIONS[shortcuts[key.toLowerCase()]];
}

document.addEventListener("keydown", (event) => {
  const isBusyElsewhere = event.target.closest("input, select") || $("dialog[open]");
  const action = !isBusyElsewhere && $("#sketchpad").offsetParent && actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

for (const [id, action] of Object.entries(ACTIONS)) $(`#${id}`).addEventListener("click", action);
$("#sketchpad canvas").addEventListener("pointerdown", ({ button }) => {
  if (button === 0) $("#sketch-hint").hidden = true;
});
pad.addEventListener("change", showState);
showState();
