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
  const frame = photo.frame || Number.isFinite(photo.time) ? { frame: photo.frame } : {};
  return `api/image?${new URLSearchParams({ photo: photo.id, ...frame, size, v: photo.version ?? "" })}`;
}

/** Why a file cannot be had, which neither an image's error event nor a download tells. Null if it can. */
export function faultOf(url) {
  return request(url, { headers: { Range: "bytes=0-0" } }).then(() => null, (error) => error);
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
