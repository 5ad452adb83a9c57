// The collection's topics, shown while there is no query.

import { searchFor } from "./address.js";
import { imageUrl } from "./api.js";
import { byId, counted, element, fill } from "./dom.js";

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
  const onerror = (event) => event.target.remove();
  const images = examples.map((photo) => element("img", { loading: "lazy", src: imageUrl(photo), alt: "", onerror }));
  return element(
    "li",
    {},
    element(
      "button",
      { title: label, onclick: () => searchFor(query) },
      element("span.mosaic", {}, images),
      element("strong", {}, label),
      element("span.faint", {}, counted(count, "photo")),
    ),
  );
}

toggle.addEventListener("click", () => expand(!list.classList.contains("all")));
