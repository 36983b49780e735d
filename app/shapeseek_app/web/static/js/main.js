// Starts the page, and switches between its views by the address's fragment.

import "./dropping.js";
import { showDuplicates } from "./duplicates.js";
import { library, refreshLibrary } from "./library.js";
import { showResults } from "./results.js";
import { signInFromLink } from "./sign-in.js";

const links = [...document.querySelectorAll("nav a")];

async function navigate() {
  await signInFromLink();
  const current = links.find((link) => link.hash === location.hash) ?? links[0];
  for (const link of links) link.ariaCurrent = link === current ? "page" : null;
  document.body.dataset.view = current.hash.slice(1);
  if (!library.info) await refreshLibrary();
  if (document.body.dataset.view === "duplicates") showDuplicates();
  else showResults();
}

addEventListener("hashchange", navigate);
navigate();
