// The endless grid. Only the tiles near the window exist, so a long scroll stays light.

import { go, urlWith } from "./address.js";
import { imageUrl } from "./api.js";
import { byId, element, fill, iconButton, isModified, percent } from "./dom.js";
import { justify, nearestInNextRow } from "./layout.js";
import * as selection from "./selection.js";

const root = byId("grid");
const MONTHS_FROM = 500;
const month = new Intl.DateTimeFormat(undefined, { month: "long", year: "numeric" });

let results = null;
let photos = [];
let layout = { boxes: [], headings: [], height: 0 };
let drawn = new Map();
let cursor = 0;

export function show(next) {
  // The library may change under the keyboard's place, which must stay on its photo.
  const focused = document.activeElement.closest(".tile")?.photo.id;
  const isNew = next !== results;
  results = next;
  photos = results?.photos ?? [];
  if (isNew) cursor = Math.max(placeOf(focused), 0);
  const width = root.clientWidth;
  const small = width < 720;
  const rowHeight = small ? 140 : Math.min(220, width / 4.5);
  layout = justify(photos, { width, rowHeight, gap: small ? 2 : 5, headingOf: headings() });
  root.style.height = `${layout.height}px`;
  draw();
}

const placeOf = (id) => photos.findIndex((photo) => photo.id === id);

export function focusOn(id) {
  const place = placeOf(id);
  if (place >= 0) moveTo(place);
}

/** Months would cut a short list into scraps, so it gets years. */
function headings() {
  if (results?.search.sort === "score" || !photos[0]?.taken) return () => "";
  const byYear = results.total < MONTHS_FROM;
  const dated = ({ taken, precision }) =>
    byYear || precision === "year" ? taken.slice(0, 4) : month.format(new Date(taken));
  return (photo) => (photo.heading ??= photo.taken ? dated(photo) : "Undated");
}

function draw() {
  const top = -root.getBoundingClientRect().top;
  const isNear = (box) => box.top + box.height > top - innerHeight / 2 && box.top < top + innerHeight * 1.5;
  const stale = drawn;
  drawn = new Map();

  function put(key, box, make) {
    const node = stale.get(key) ?? root.appendChild(make());
    stale.delete(key);
    drawn.set(key, node);
    for (const side in box) node.style[side] = `${box[side]}px`;
    return node;
  }

  for (const { text, box } of layout.headings) {
    if (isNear(box)) put(`heading ${text} ${box.top}`, box, () => element("h2", {}, text));
  }
  layout.boxes.forEach((box, place) => {
    const photo = photos[place];
    if (isNear(box) || place === cursor) update(put(keyOf(photo), box, () => tile(photo)), photo, place);
  });
  for (const node of stale.values()) {
    node.querySelector("img")?.removeAttribute("src"); // Frees its connection for a photo that is in view.
    node.remove();
  }
  root.classList.toggle("selecting", selection.isActive());
  if (layout.height < top + innerHeight * 3) results?.more();
}

const keyOf = (photo) => `${photo.id} ${photo.version}`;

function tile(photo) {
  const missing = () => image.replaceWith(element("span.missing", {}, `No picture of ${photo.name}`));
  const image = element("img", { src: imageUrl(photo), alt: "", draggable: false, onerror: missing });
  const select = iconButton("select", "check", `Select ${photo.name}`, null);
  select.tabIndex = -1;
  return element("div.tile", {}, element("a", { ariaLabel: photo.name }, image, element("span.caption")), select);
}

/** A tile outlives a search if its photo is in the next one too. */
function update(node, photo, place) {
  const [link, select] = node.children;
  select.ariaPressed = node.classList.toggle("selected", selection.has(photo));
  link.tabIndex = place === cursor ? 0 : -1;
  if (node.photo === photo) return;
  node.photo = photo;
  node.dataset.place = place;
  link.href = urlWith({ photo: photo.id });
  fill(link.lastChild, photo.reasons.length > 0 && `${percent(photo.score)} · `, photo.name);
}

function moveTo(place) {
  cursor = Math.min(Math.max(place, 0), photos.length - 1);
  draw();
  const link = drawn.get(keyOf(photos[cursor])).firstChild;
  link.focus({ preventScroll: true });
  link.scrollIntoView({ block: "nearest" });
}

root.addEventListener("click", (event) => {
  const node = event.target.closest(".tile");
  if (!node || isModified(event)) return;
  event.preventDefault();
  const [from, place] = [cursor, Number(node.dataset.place)];
  cursor = place;
  if (event.shiftKey && selection.isActive()) selection.add(photos.slice(Math.min(from, place), Math.max(from, place) + 1));
  else if (event.target.closest(".select") || (selection.isActive() && event.detail)) selection.toggle(node.photo);
  else go({ photo: node.photo.id });
});

root.addEventListener("keydown", (event) => {
  const action = {
    ArrowLeft: () => moveTo(cursor - 1),
    ArrowRight: () => moveTo(cursor + 1),
    ArrowUp: () => moveTo(nearestInNextRow(layout.boxes, cursor, -1)),
    ArrowDown: () => moveTo(nearestInNextRow(layout.boxes, cursor, 1)),
    " ": () => selection.toggle(photos[cursor]),
  }[event.key];
  if (!action || isModified(event)) return;
  event.preventDefault();
  action();
});

selection.onChange(draw);
addEventListener("scroll", draw, { passive: true });
addEventListener("resize", () => show(results));
