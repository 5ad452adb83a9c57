// The selected photos, and the bar that takes them away or teaches from them.
// A selection lasts through searches and reloads, for as long as the tab.

import { post } from "./api.js";
import { byId, fill, openDialog } from "./dom.js";
import { toast } from "./notices.js";
import { copyPaths, download } from "./taking.js";
import { teach } from "./teaching.js";

const MOST_AT_ONCE = 20_000;
const bar = byId("selection");
const word = byId("selection-word");
const ids = new Set(JSON.parse(sessionStorage.getItem("selection")));
const listeners = [];
let results = null;
let proposed = "";

export const has = (id) => ids.has(id);
export const isActive = () => ids.size > 0;
export const onChange = (handler) => listeners.push(handler);

export function toggle(id) {
  if (!ids.delete(id)) ids.add(id);
  changed();
}

export function add(some) {
  for (const id of some) ids.add(id);
  changed();
}

/** Another library, served later at the same address, has other photos under these ids. */
export function belongTo(library) {
  if ((sessionStorage.getItem("library") ?? library) !== library) clear();
  sessionStorage.setItem("library", library);
}

/** The search's own word is the one to start from, unless the user has typed another for this selection. */
export function follow(next) {
  const isTyped = isActive() && word.value !== proposed;
  results = next;
  proposed = results.chips.find((chip) => chip.word && !chip.excluded)?.word ?? "";
  if (!isTyped) word.value = proposed;
  byId("select-all").hidden = !results.total || results.total > MOST_AT_ONCE;
  byId("select-all").title = byId("select-all").ariaLabel = `Select all ${results.total.toLocaleString()}`;
}

function clear() {
  ids.clear();
  word.value = proposed;
  changed();
}

function changed() {
  sessionStorage.setItem("selection", JSON.stringify([...ids]));
  bar.hidden = !isActive();
  fill(byId("selected-count"), `${ids.size.toLocaleString()} selected`);
  for (const listener of listeners) listener();
}

/** Those that are still in the library. */
async function present() {
  const { gone } = await post("files", { photos: [...ids] });
  for (const id of gone) ids.delete(id);
  changed();
  return [...ids];
}

const orSay = (action) => (event) => action(event).catch((error) => toast(error.message));

async function onSubmit(event) {
  event.preventDefault();
  const [name, verdict] = [word.value.trim(), event.submitter.value === "right"];
  if (await teach(name, await present(), verdict)) clear();
}

bar.addEventListener("submit", orSay(onSubmit));
// Typing replaces a proposal, and does not add to it.
for (const name of ["focus", "click"]) word.addEventListener(name, () => word.value === proposed && word.select());
byId("select-all").addEventListener("click", orSay(async () => add(await results.allIds())));
byId("download").addEventListener("click", () => download([...ids]));
byId("copy-paths").addEventListener("click", () => copyPaths([...ids]));
byId("deselect").addEventListener("click", clear);
addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.defaultPrevented && !event.repeat && !openDialog()) clear();
});
changed();
