// What the page shows is all in its URL.

const DEFAULTS = { q: "", sort: "", strictness: "50", photo: "" };
let listener;

export function current() {
  const parameters = new URLSearchParams(location.search);
  return Object.fromEntries(Object.entries(DEFAULTS).map(([name, value]) => [name, parameters.get(name) ?? value]));
}

export function urlWith(changes) {
  const entries = Object.entries({ ...current(), ...changes }).filter(([name, value]) => value !== DEFAULTS[name]);
  return entries.length ? `?${new URLSearchParams(entries)}` : location.pathname;
}

export function go(changes, { replace = false } = {}) {
  const url = new URL(urlWith(changes), location);
  if (replace || url.href === location.href) {
    history.replaceState(history.state, "", url);
  } else {
    listener.leaving();
    history.pushState({ overGrid: Boolean(changes.photo) }, "", url);
  }
  listener.arrived();
}

export const goHome = () => go(DEFAULTS);
export const searchFor = (q) => go({ q, photo: "" });

export function closePhoto() {
  if (history.state?.overGrid) history.back();
  else go({ photo: "" }, { replace: true });
}

/** Keep facts with this entry of the history, for when Back returns to it. */
export function remember(facts) {
  history.replaceState({ ...history.state, ...facts }, "");
}

export function listen(handlers) {
  listener = handlers;
  history.scrollRestoration = "manual";
  addEventListener("popstate", handlers.arrived);
  handlers.arrived();
}

/** The parameters of the search that the URL describes. With no query there are no scores to sort by. */
export function search() {
  const { q, sort, strictness } = current();
  return { q, strictness, sort: q ? sort || "score" : "date" };
}
