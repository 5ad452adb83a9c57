// The endless grid. Only the tiles near the window exist, so a long scroll stays light.

import { go, urlWith } from "./address.js";
import { byId, clock, element, fill, icon, iconButton, isModified, percent } from "./dom.js";
import { justify, nearestInNextRow } from "./layout.js";
import { thumbnail } from "./pictures.js";
import * as selection from "./selection.js";
import * as years from "./years.js";

const root = byId("grid");
const MONTHS_FROM = 500;
const month = new Intl.DateTimeFormat(undefined, { month: "short", year: "numeric" });

let results = null;
let photos = [];
let layout = { boxes: [], headings: [], height: 0 };
let laidOutWidth = 0;
let drawn = new Map();
let cursor = 0;
// The photo at the top of the window. It stays there through every change, until the user scrolls.
let anchor = {};
let anchoredAt = 0;

/** At a position that `position` gave. Without one, the photos in view stay where they are. */
export function show(next, wanted = position()) {
  const kept = next === results ? photos[cursor]?.id : document.activeElement.closest(".tile")?.photo.id;
  [results, photos, anchor] = [next, next?.photos ?? [], wanted];
  const width = (laidOutWidth = root.clientWidth);
  const small = width < 720;
  const rowHeight = small ? 140 : Math.min(220, width / 4.5, innerHeight / 2);
  layout = justify(photos, { origin: results?.origin ?? 0, width, rowHeight, gap: small ? 2 : 5, headingOf: headings() });
  root.style.height = `${layout.height}px`;
  const index = photos.length && "place" in anchor ? results.indexOf(anchor) : -1;
  const scroll = index < 0 ? (anchor.scroll ?? 0) : scrollY + layout.boxes[index].top - (anchor.top ?? 0) - edge();
  if (Math.abs(scroll - scrollY) >= 1) scrollTo(0, scroll);
  anchoredAt = scrollY;
  cursor = placeOf(kept) >= 0 ? placeOf(kept) : Math.max(index, 0);
  draw();
}

/** Where the lower edge of the search bar lies in the grid. */
const edge = () => byId("top").offsetHeight - root.getBoundingClientRect().top;

export function position() {
  if (scrollY === anchoredAt) return anchor;
  const [top, index] = [edge(), firstInView()];
  const isAmongPhotos = index >= 0 && (top > 0 || results.offset > 0);
  anchoredAt = scrollY;
  anchor = isAmongPhotos
    ? { id: photos[index].id, place: results.offset + index, top: layout.boxes[index].top - top }
    : { scroll: scrollY };
  return anchor;
}

function firstInView() {
  const top = edge();
  return layout.boxes.findIndex((box) => box.top + box.height / 2 > top);
}

const placeOf = (id) => photos.findIndex((photo) => photo.id === id);

export function focusOn(id) {
  const place = placeOf(id);
  if (place >= 0) moveTo(place);
}

/** At the keyboard's last place if that is in view, and otherwise where the user has scrolled to. */
export function enter() {
  const box = layout.boxes[cursor];
  if (box) moveTo(box.top + box.height > edge() && box.top < edge() + innerHeight ? cursor : firstInView());
}

/** Months would cut a short list into scraps, so it gets years. */
function headings() {
  if (results?.sort === "score" || !(results?.offset || photos[0]?.taken)) return () => "";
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
  years.follow(photos[firstInView()]);
  if (layout.height < top + innerHeight * 3) results?.more(1);
  if (top < innerHeight * 2) results?.more(-1);
}

const keyOf = (photo) => `${photo.id} ${photo.version} ${photo.frame}`;

function tile(photo) {
  const missing = element("span.missing", {}, `No picture of ${photo.name}`);
  const image = thumbnail(photo, {}, (hasFailed) => (hasFailed ? image.after(missing) : missing.remove()));
  const buttons = [iconButton("select", "check", `Select ${photo.name}`), iconButton("open", "zoom", `Open ${photo.name}`)];
  for (const button of buttons) button.tabIndex = -1;
  const length = photo.duration !== null && element("span.length");
  return element("div.tile", {}, element("a", { ariaLabel: photo.name }, image, length, element("span.caption")), buttons);
}

/** A tile outlives a search if its photo is in the next one too. */
function update(node, photo, place) {
  const [link, select] = node.children;
  select.ariaPressed = node.classList.toggle("selected", selection.has(photo.id));
  link.tabIndex = place === cursor ? 0 : -1;
  node.dataset.place = results.offset + place;
  if (node.photo === photo) return;
  node.photo = photo;
  link.href = urlWith({ photo: photo.id });
  fill(link.lastChild, results.ranked && `${percent(photo.score)} · `, photo.name);
  if (photo.duration === null) return;
  const [moment, length] = [results.ranked && clock(photo.time), clock(Math.max(Math.round(photo.duration), 1))];
  fill(link.querySelector(".length"), icon("play"), moment && `${moment} / `, length);
  link.ariaLabel = `${photo.name}, a video of ${length}${moment ? `, at ${moment}` : ""}`;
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
  const [from, place] = [cursor, placeOf(node.photo.id)];
  const selects = event.target.closest(".select") || (selection.isActive() && event.detail && !event.target.closest(".open"));
  cursor = place;
  if (event.shiftKey && selection.isActive()) {
    selection.add(photos.slice(Math.min(from, place), Math.max(from, place) + 1).map((photo) => photo.id));
  } else if (selects) selection.toggle(node.photo.id);
  else go({ photo: node.photo.id });
});

root.addEventListener("keydown", (event) => {
  const action = {
    ArrowLeft: () => moveTo(cursor - 1),
    ArrowRight: () => moveTo(cursor + 1),
    ArrowUp: () => moveTo(nearestInNextRow(layout.boxes, cursor, -1)),
    ArrowDown: () => moveTo(nearestInNextRow(layout.boxes, cursor, 1)),
    " ": () => selection.toggle(photos[cursor].id),
  }[event.key];
  if (!action || isModified(event)) return;
  event.preventDefault();
  action();
});

selection.onChange(draw);
addEventListener("scroll", () => (position(), draw()), { passive: true });
// By now the browser may have scrolled by itself, so the anchor is the one from before.
addEventListener("resize", () => (root.clientWidth === laidOutWidth ? draw() : show(results, anchor)));
