// The duplicates view. It only reports.

import * as api from "./api.js";
import { showCards } from "./cards.js";
import { $, fromTemplate, showNotice } from "./dom.js";
import { count, sentence, summary } from "./format.js";
import { library } from "./library.js";

const nextSignal = api.latestOnly();
const notice = $("#duplicates .notice");
const progress = $("#duplicates progress");
let isCurrent = false;

/** Scan the library, unless it has not changed since the last scan. */
export function showDuplicates() {
  if (!isCurrent) scan();
}

async function scan() {
  const signal = nextSignal();
  isCurrent = true;
  $("#groups").replaceChildren();
  $("#duplicates-count").textContent = "";
  progress.value = 0;
  setScanning(true);
  showNotice(notice, { icon: "copies", title: "Looking for copies", text: "Groups appear as they are found." });
  try {
    for await (const step of api.findDuplicates(signal)) {
      if (signal.aborted) return;
      if (step.progress) Object.assign(progress, { max: step.progress.total, value: step.progress.done });
      if (step.group.length) showGroup(step.group);
    }
    if (!$("#groups .group")) {
      showNotice(notice, { icon: "tick", title: "No duplicates", text: "Every model is a shape of its own." });
    }
  } catch (error) {
    if (signal.aborted) return;
    isCurrent = false;
    showNotice(notice, { icon: "warning", title: "The scan stopped", text: sentence(error.message) });
  }
  setScanning(false);
}

function setScanning(isScanning) {
  progress.hidden = !isScanning;
  $("#rescan").disabled = isScanning;
}

function showGroup(members) {
  const group = fromTemplate("group");
  const caption = (member) => `${summary(member)}\n${sentence(member.differences.join(", "))}`;
  $("h3", group).textContent = `${members.length} files, one shape`;
  showCards($(".grid", group), members, caption);
  $("#groups").append(group);
  $("#duplicates-count").textContent = count($("#groups").children.length, "group");
  showNotice(notice);
}

$("#rescan").addEventListener("click", scan);
for (const type of ["edit", "growth"]) library.addEventListener(type, () => (isCurrent = false));
