// Above the grid: the count, what exclusions left out, the controls, and the words of the results.

import { go, searchFor } from "./address.js";
import { get } from "./api.js";
import { byId, counted, element, fill, iconButton } from "./dom.js";
import { narrow, queryWith } from "./searchbox.js";

const slider = byId("strictness");
const facets = byId("facets");
const more = byId("more-words");

export function show(results, isRefresh = false) {
  byId("summary").hidden = !results || !(results.total || results.search.q);
  if (!results) return;
  const { q, sort, strictness } = results.search;
  fill(byId("count"), counted(results.total, "photo"));
  if (!isRefresh) fill(byId("left-out"));
  fill(byId("notes"), [...spelling(results), ...results.notes].map((note) => element("li", {}, note)));
  byId("controls").hidden = !q;
  byId("words").hidden = !results.total;
  facets.ariaBusy = !isRefresh;
  if (!slider.matches(":active")) slider.value = strictness;
  slider.title = `A word counts from ${strictness}% sure, and an excluded word from ${100 - strictness}%`;
  for (const button of byId("sort").children) button.ariaPressed = button.value === sort;
}

/** With no hits, the notice offers it instead. */
function spelling({ suggestion, total }) {
  if (!suggestion || !total) return [];
  return [element("button.link", { onclick: () => searchFor(suggestion) }, `Did you mean ${suggestion}?`)];
}

/** These take longer to count than the first page takes to find, so they follow it. */
export async function showRefinements(results, signal) {
  while (slider.matches(":active")) await new Promise(requestAnimationFrame);
  const { words, left_out } = await get("refinements", results.search, signal);
  fill(facets, words.map(facet)).scrollTo(0, 0);
  facets.ariaBusy = false;
  more.hidden = facets.lastChild?.offsetTop === facets.firstChild?.offsetTop;
  const links = left_out.map(({ chip, count }) =>
    element(
      "button",
      { title: "Show those instead", onclick: () => searchFor(queryWith(chip, chip.opposite)) },
      `${count.toLocaleString()} with ${chip.label}`,
    ),
  );
  fill(byId("left-out"), links.flatMap((link, place) => [place ? ", " : "Left out: ", link]));
}

function facet({ word, query, count }) {
  const require = { title: `Only photos with ${word}`, onclick: () => narrow(query) };
  return element(
    "li",
    {},
    element("button.require", require, word, element("span.faint", {}, count.toLocaleString())),
    iconButton("exclude", "without", `Leave out ${word}`, () => narrow(`-${query}`)),
  );
}

more.addEventListener("click", () => {
  more.ariaExpanded = more.ariaExpanded !== "true";
  fill(more, more.ariaExpanded === "true" ? "Fewer" : "More");
});

// One drag is one step of the history.
let isDragging = false;
slider.addEventListener("input", () => {
  go({ strictness: slider.value }, { replace: isDragging });
  isDragging = true;
});
slider.addEventListener("change", () => (isDragging = false));
for (const button of byId("sort").children) {
  button.addEventListener("click", () => go({ sort: button.value === "score" ? "" : button.value }));
}
