// The selected photos, and the bar that teaches a word from them. A selection lasts from one search to the next.

import { byId, fill } from "./dom.js";
import { teach } from "./teaching.js";

const bar = byId("selection");
const word = byId("selection-word");
const ids = new Set();
let proposed = "";
let listener;

export const has = (photo) => ids.has(photo.id);
export const isActive = () => ids.size > 0;
export const onChange = (handler) => (listener = handler);

export function toggle(photo) {
  if (!ids.delete(photo.id)) ids.add(photo.id);
  changed();
}

export function add(photos) {
  for (const photo of photos) ids.add(photo.id);
  changed();
}

/** The word to start from. What the user has typed stays until the search is for another word. */
export function propose(text) {
  if (isActive() || text === proposed) return;
  word.value = proposed = text;
}

function clear() {
  ids.clear();
  changed();
}

function changed() {
  bar.hidden = !isActive();
  fill(byId("selected-count"), `${ids.size.toLocaleString()} selected`);
  listener();
}

bar.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (await teach(word.value.trim(), [...ids], event.submitter.value === "right")) clear();
});
byId("deselect").addEventListener("click", clear);
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.defaultPrevented && !byId("viewer").open) clear();
});
