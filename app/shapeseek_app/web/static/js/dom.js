// Small DOM helpers. Text only ever enters the page as textContent, never as markup.

export const $ = (selector, root = document) => root.querySelector(selector);

export const element = (tag, properties) => Object.assign(document.createElement(tag), properties);

export const fromTemplate = (id) => document.importNode($(`template#${id}`).content, true);

/** Call `use` with the files chosen after `button` opens the hidden file `input`. */
export function onFilesChosen(button, input, use) {
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    use([...input.files]);
    input.value = "";
  });
}

/** Fill a `.notice` box, or hide it if given nothing to say. */
export function showNotice(box, { icon, title, text, action, act } = {}) {
  box.hidden = !title;
  box.replaceChildren(fromTemplate("notice"));
  $("use", box).setAttribute("href", `icons.svg#${icon ?? "cube"}`);
  $("h3", box).textContent = title;
  $("p", box).textContent = text;
  Object.assign($("button", box), { textContent: action, onclick: act, hidden: !act });
}
