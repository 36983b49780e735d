// Trading a token for a session cookie.

import * as api from "./api.js";
import { $ } from "./dom.js";
import { sentence } from "./format.js";

const dialog = $("#sign-in");

function showError(error) {
  $(".error", dialog).textContent = sentence(error.message);
}

/** A link that ends in #token=… signs in by itself. The token then leaves the address bar. */
export async function signInFromLink() {
  if (!location.hash.startsWith("#token=")) return;
  const token = decodeURIComponent(location.hash.slice("#token=".length));
  history.replaceState(null, "", location.pathname);
  await api.signIn(token).then(() => dialog.close(), showError);
}

api.session.addEventListener("unauthenticated", () => dialog.open || dialog.showModal());
dialog.addEventListener("submit", (event) => {
  event.preventDefault();
  api.signIn($("input", dialog).value.trim()).then(() => location.reload(), showError);
});
$("#sign-out").addEventListener("click", () => api.signOut().finally(() => location.reload()));
