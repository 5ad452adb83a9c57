// Talking to the server.

class Refusal extends Error {
  constructor(message, status = 0) {
    super(message);
    this.status = status;
  }
}

async function request(url, options) {
  const response = await fetch(url, options).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new Refusal("The gallery is not answering. Check that “fwt-search serve” is still running.");
  });
  if (!response.ok) throw new Refusal(await response.text(), response.status);
  return response;
}

export async function get(name, parameters = {}, signal = undefined) {
  return (await request(`api/${name}?${new URLSearchParams(parameters)}`, { signal, priority: "high" })).json();
}

export async function post(name, body) {
  const headers = { "Content-Type": "application/json" };
  return (await request(`api/${name}`, { method: "POST", headers, body: JSON.stringify(body) })).json();
}

export function imageUrl(photo, size = "small") {
  return `api/image?${new URLSearchParams({ photo: photo.id, size, v: photo.version })}`;
}

/** Why an image did not load, which its own error event does not tell. */
export function imageFault(url) {
  return request(url).then(() => "This photo could not be shown.", (error) => error.message);
}

/** A source of signals, each of which aborts the one before. */
export function onlyLatest() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
