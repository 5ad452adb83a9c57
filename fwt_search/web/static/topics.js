// The collection's topics, shown while there is no query.

import { startSearch } from "./address.js";
import { byId, counted, element, fill } from "./dom.js";
import { oneTabStop } from "./focus.js";
import { thumbnail } from "./pictures.js";

const list = byId("topic-list");
const toggle = byId("more-topics");

export function show(topics) {
  byId("topics").hidden = !topics.length;
  fill(list, topics.map(card));
  expand(list.classList.contains("all"));
}

function expand(all) {
  list.classList.remove("all");
  toggle.hidden = list.lastChild?.offsetParent !== null;
  list.classList.toggle("all", all);
  fill(toggle, all ? "Show fewer" : `Show all ${list.children.length}`);
}

function card({ label, query, count, examples }) {
  const images = examples.map((photo) => thumbnail(photo, { loading: "lazy" }));
  return element(
    "li",
    {},
    element(
      "button",
      { title: label, key: query, onclick: () => startSearch(query) },
      element("span.mosaic", {}, images),
      element("strong", {}, label),
      element("span.faint", {}, counted(count, "photo")),
    ),
  );
}

oneTabStop(list);
toggle.addEventListener("click", () => expand(!list.classList.contains("all")));
