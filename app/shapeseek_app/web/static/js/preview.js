// The stage of the details dialog: a model to turn around, or the photos of a view set.

import * as api from "./api.js";
import { element } from "./dom.js";
import { viewerPose } from "./orbit.js";

const VIEWER = {
  "camera-controls": "",
  "interaction-prompt": "none",
  "loading": "eager",
  "min-camera-orbit": "auto 0deg auto",
  "max-camera-orbit": "auto 180deg 200%",
  "field-of-view": "22deg",
  "environment-image": "legacy",
  "exposure": "0.42",
  "auto-rotate-delay": "2500",
  "rotation-per-second": "18deg",
};

export function showPreview(stage, model, onError) {
  if (model.photos.length) stage.replaceChildren(...photos(model));
  else stage.replaceChildren(viewer(model, onError));
}

function photos(model) {
  return model.photos.map((name, position) => {
    const address = api.originalUrl(model, position);
    const link = element("a", { href: address, download: name, title: name });
    link.append(element("img", { src: address, alt: name, loading: "lazy" }));
    return link;
  });
}

function viewer(model, onError) {
  const fail = () => onError(new Error("The 3D preview could not be shown."));
  // The viewer is a megabyte, so it loads when the first model is opened.
  import("../vendor/model-viewer.min.js").catch(fail);
  const node = element("model-viewer");
  const pose = viewerPose(model.view ?? model.thumbnail_view, model.thumbnail_view);
  const attributes = { ...VIEWER, ...pose, src: api.previewUrl(model), alt: model.name };
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.toggleAttribute("auto-rotate", !matchMedia("(prefers-reduced-motion: reduce)").matches);
  node.addEventListener("error", fail);
  return node;
}
