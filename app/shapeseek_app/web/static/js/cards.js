// Models as cards in a grid.

import { thumbnailUrl } from "./api.js";
import { openDetails } from "./details.js";
import { $, element, fromTemplate } from "./dom.js";
import { fileName, summary } from "./format.js";
import { marks, searchLike, toggleMark } from "./query.js";

const PLACEHOLDERS = 12;

/** Show `models` in `grid`. Cards that stay are reused, so pictures and focus stay too. */
export function showCards(grid, models, caption = summary) {
  const focused = document.activeElement;
  const keyOf = ({ name, content }) => `${content}/${name}`;
  const existing = new Map([...grid.children].map((card) => [card.dataset.key, card]));
  const cards = models.map((model) => {
    const card = existing.get(keyOf(model)) ?? newCard(model, keyOf(model));
    return updateCard(card, model, caption(model));
  });
  grid.replaceChildren(...cards);
  if (grid.contains(focused)) focused.focus({ preventScroll: true });
}

export function showPlaceholders(grid) {
  const placeholder = () => element("li", { className: "placeholder", ariaHidden: true });
  grid.replaceChildren(...Array.from({ length: PLACEHOLDERS }, placeholder));
}

function newCard(model, key) {
  const card = fromTemplate("card").firstElementChild;
  card.dataset.key = key;
  $(".thumbnail", card).src = thumbnailUrl(model);
  $(".name", card).textContent = fileName(model.name);
  $(".open", card).title = model.name;
  $(".like", card).onclick = () => searchLike(model);
  return card;
}

function updateCard(card, model, caption) {
  $(".caption", card).textContent = caption;
  $(".open", card).onclick = () => openDetails(model);
  for (const button of card.querySelectorAll("[data-mark]")) {
    const isHit = "score" in model;
    button.hidden = !isHit;
    button.ariaPressed = isHit && marks.get(model.name) === button.dataset.mark;
    button.onclick = () => toggleMark(model.name, button.dataset.mark);
  }
  return card;
}
