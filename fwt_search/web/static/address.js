// What the page shows is all in its URL. Where it was scrolled to is kept for each entry of the history.

const DEFAULTS = { q: "", sort: "", strictness: "50", photo: "" };
let listener;
let entry;
let beforePreview = null;

export function current() {
  const parameters = new URLSearchParams(location.search);
  return Object.fromEntries(Object.entries(DEFAULTS).map(([name, value]) => [name, parameters.get(name) ?? value]));
}

export function urlWith(changes) {
  const entries = Object.entries({ ...current(), ...changes }).filter(([name, value]) => value !== DEFAULTS[name]);
  return entries.length ? `?${new URLSearchParams(entries)}` : location.pathname;
}

export function go(changes, { replace = false } = {}) {
  const url = urlWith(changes);
  if (replace || url === urlWith({})) {
    history.replaceState(history.state, "", url);
  } else {
    keepPosition();
    history.pushState({ overGrid: Boolean(changes.photo) }, "", url);
    nameEntry();
  }
  listener.arrived();
}

export const startSearch = (q) => go({ ...DEFAULTS, q });
export const goHome = () => startSearch("");
/** The same order and strictness, for a search that has changed a little. */
export const searchFor = (q) => (q ? go({ q, photo: "" }) : goHome());

/** Show each step of a drag. Once it has settled, the whole drag is one step of the history, or none. */
export function preview(changes) {
  if (!beforePreview) keepPosition();
  beforePreview ??= urlWith({});
  go(changes, { replace: true });
}

export function settle() {
  const [from, to] = [beforePreview, urlWith({})];
  beforePreview = null;
  if (!from || from === to) return;
  history.replaceState(history.state, "", from);
  history.pushState({}, "", to);
  nameEntry();
}

export function closePhoto() {
  if (history.state?.overGrid) history.back();
  else go({ photo: "" }, { replace: true });
}

function nameEntry() {
  entry = history.state?.entry ?? `position ${Math.random()}`;
  history.replaceState({ ...history.state, entry }, "");
}

// Not in the entry's own state, since Back and Forward tell of it only once it has been left.
function keepPosition() {
  const position = listener.position();
  if (position) sessionStorage.setItem(entry, JSON.stringify(position));
}

export const keptPosition = () => (beforePreview ? {} : (JSON.parse(sessionStorage.getItem(entry)) ?? {}));

export function listen(handlers) {
  listener = handlers;
  history.scrollRestoration = "manual";
  addEventListener("pagehide", keepPosition);
  addEventListener("popstate", () => {
    keepPosition();
    nameEntry();
    handlers.arrived();
  });
  nameEntry();
  handlers.arrived();
}

/** The parameters of the search that the URL describes. */
export function search() {
  const { q, sort, strictness } = current();
  return { q, strictness: q ? strictness : DEFAULTS.strictness, ...(sort && { sort }) };
}
