// The JSON API, as openapi.json describes it.

/** Fires "unauthenticated" when the server wants a token. */
export const session = new EventTarget();

const UNREACHABLE = "Shapeseek is not answering. Check that it is still running.";

/** Query parameters or a form from an object. An array repeats its key, and blanks are left out. */
function encode(fields, into) {
  for (const [key, values] of Object.entries(fields)) {
    for (const value of [values].flat()) if ((value ?? "") !== "") into.append(key, value);
  }
  return into;
}

const url = (path, parameters = {}) => `api/${path}?${encode(parameters, new URLSearchParams())}`;

const json = (method, body) => ({
  method,
  headers: { "Content-Type": "application/json" },
  body: JSON.stringify(body),
});

function failure(status, body) {
  if (status === 401) session.dispatchEvent(new Event("unauthenticated"));
  const message = body?.detail ?? (status ? `The server answered with error ${status}.` : UNREACHABLE);
  return Object.assign(new Error(message), { status });
}

async function request(address, options) {
  const response = await fetch(address, options).catch(() => Promise.reject(failure(0)));
  if (!response.ok) throw failure(response.status, await response.json().catch(() => null));
  return response;
}

const call = async (address, options) => (await request(address, options)).json();

/** The messages of a JSON Lines response, each as soon as it arrives. */
async function* stream(address, options) {
  const response = await request(address, options);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = (unfinished + chunk.value).split("\n");
    unfinished = lines.pop();
    for (const message of lines.map((line) => JSON.parse(line))) {
      if (message.detail) throw new Error(message.detail);
      yield message;
    }
  }
}

/** Returns a function that gives a fresh abort signal and aborts the one before it. */
export function latestOnly() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

export const signIn = (token) => request(url("session"), json("POST", { token }));
export const signOut = () => request(url("session"), { method: "DELETE" });
export const describeLibrary = () => call(url("library"));
export const listModels = (parameters, signal) => call(url("models", parameters), { signal });
export const findDuplicates = (signal) => stream(url("duplicates"), { signal });
export const changeTags = ({ name }, change) => call(url("model/tags", { name }), json("PATCH", change));
export const removeModel = ({ name }) => request(url("model", { name }), { method: "DELETE" });

export const search = (query, filters, signal) =>
  stream(url("search", filters), { method: "POST", body: encode(query, new FormData()), signal });

/** Uses XMLHttpRequest because fetch cannot tell how much of an upload has gone. */
export function addModel(fields, onProgress) {
  return new Promise((resolve, reject) => {
    const upload = Object.assign(new XMLHttpRequest(), { responseType: "json" });
    upload.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total);
    upload.onloadend = () =>
      upload.status === 200 ? resolve(upload.response) : reject(failure(upload.status, upload.response));
    upload.open("POST", url("models"));
    upload.send(encode(fields, new FormData()));
  });
}

// Naming the content lets the browser keep a picture until the model changes.
export const thumbnailUrl = ({ name, content }) => url("model/thumbnail", { name, content });
export const previewUrl = ({ name, content }) => url("model/preview", { name, content });
export const originalUrl = ({ name }, photo) => url("model/original", { name, photo });

export function matchedViewUrl({ name, content, view }) {
  if (!view) return null;
  if (view.photo !== null) return originalUrl({ name }, view.photo);
  return url("model/view", { name, content, towards: view.towards, up: view.up });
}
