// Above the grid: the count, what exclusions left out, and the controls.

import { go, preview, searchFor, settle } from "./address.js";
import { byId, counted, element, fill, withCode } from "./dom.js";
import * as facets from "./facets.js";
import { queryWith } from "./searchbox.js";

const slider = byId("strictness");
let isDragging = false;

export function show(results, isRefresh = false) {
  byId("summary").hidden = !results || !(results.total || results.search.q);
  if (!isRefresh) facets.wait();
  if (!results) return;
  const { strictness } = results.search;
  const { total, videos } = results;
  const kinds = [(total > videos || !videos) && counted(total - videos, "photo"), videos && counted(videos, "video")];
  fill(byId("count"), kinds.filter(Boolean).join(" and "));
  if (!isRefresh) fill(byId("left-out"));
  fill(byId("notes"), [...spelling(results), ...results.notes.map(withCode)].map((note) => element("li", {}, note)));
  byId("strictness-label").hidden = !results.has_threshold && strictness === "50" && !isDragging;
  byId("narrowing").hidden = !results.total;
  if (!isDragging) slider.value = strictness;
  slider.title = `A word counts from ${strictness}% sure`;
  for (const button of byId("sort").children) {
    button.ariaPressed = button.value === results.sort;
    button.hidden = button.value === "score" && !results.ranked;
  }
}

/** With no hits, the notice offers it instead. */
function spelling({ suggestion, total }) {
  if (!suggestion || !total) return [];
  return [element("button.link", { onclick: () => searchFor(suggestion) }, `Did you mean ${suggestion}?`)];
}

export async function showCounts(results, signal) {
  while (isDragging) await new Promise(requestAnimationFrame);
  const parts = (await facets.show(results, signal)).map(({ chip, count }) => {
    const text = `${count.toLocaleString()} ${chip.signed.startsWith("no ") ? "with " : ""}${chip.label}`;
    const onclick = () => searchFor(queryWith(chip, chip.opposite));
    // At another strictness, to require the word would find other photos than these.
    return results.search.strictness === "50" ? element("button", { title: "Show those instead", onclick }, text) : text;
  });
  fill(byId("left-out"), parts.map((part, place) => [place ? ", " : "Left out: ", part]));
}

function endDrag() {
  isDragging = false;
  settle();
}

slider.addEventListener("pointerdown", () => (isDragging = true));
slider.addEventListener("input", () => {
  preview({ strictness: slider.value });
  if (!isDragging) settle();
});
// A drag that ends where it began has no change event.
for (const name of ["change", "pointerup", "touchend"]) addEventListener(name, endDrag);
for (const button of byId("sort").children) {
  button.addEventListener("click", () => go({ sort: button.value === "score" ? "" : button.value }));
}
