// What the results can be narrowed by: a line of groups, and the chosen group's values with their counts.

import { get } from "./api.js";
import { byId, counted, element, fill, iconButton } from "./dom.js";
import { oneTabStop } from "./focus.js";
import { narrow } from "./searchbox.js";
import * as years from "./years.js";

const TITLES = { words: "Words", date: "Date", place: "Place", folder: "Folder", camera: "Camera", person: "Person", kind: "Kind" };
const [tabs, list, more] = ["groups", "facets", "more-facets"].map(byId);
let groups = {};
let chosen = "words";

export function wait() {
  list.ariaBusy = true;
  years.hide();
}

/** They take longer to count than the first page takes to find, so they follow it. Resolves to what was left out. */
export async function show(results, signal) {
  const [{ words, left_out }, filters] = await Promise.all(
    ["refinements", "filters"].map((name) => get(name, results.search, signal)),
  );
  const isNew = (choice) => !results.chips.some((chip) => chip.query === choice.query);
  const all = Object.keys(TITLES).map((name) => [name, (filters[name] ?? words).filter(isNew)]);
  groups = Object.fromEntries(all.filter(([, choices]) => choices.length));
  years.show(results, filters.years);
  draw();
  list.ariaBusy = false;
  return left_out;
}

function draw() {
  const shown = chosen in groups ? chosen : Object.keys(groups)[0];
  const choose = (name) => () => {
    chosen = name;
    draw();
  };
  const tab = (name) => element("button", { key: name, ariaPressed: name === shown, onclick: choose(name) }, TITLES[name]);
  fill(tabs, Object.keys(groups).map(tab));
  fill(list, (groups[shown] ?? []).map(facet)).scrollTo(0, 0);
  more.hidden = list.lastChild?.offsetTop === list.firstChild?.offsetTop;
}

function facet({ label, query, count, excludes = count }) {
  const require = { title: `Only photos with ${label}`, key: query, onclick: () => narrow(query) };
  const exclude = iconButton("exclude", "without", `Leave out ${label}`, () => narrow(`-${query}`));
  exclude.title = `Leave out ${counted(excludes, "photo")}`;
  return element("li", {}, element("button.require", require, label, element("span.faint", {}, count.toLocaleString())), exclude);
}

more.addEventListener("click", () => {
  more.ariaExpanded = more.ariaExpanded !== "true";
  fill(more, more.ariaExpanded === "true" ? "Fewer" : "More");
});
[tabs, list].forEach(oneTabStop);
