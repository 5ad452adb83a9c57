// One photo, over the grid.

import { closePhoto, current, go, search } from "./address.js";
import { get, onlyLatest } from "./api.js";
import { byId, isModified, isTyping, openDialog } from "./dom.js";
import * as frame from "./frame.js";
import * as moments from "./moments.js";
import * as panel from "./panel.js";
import { hideRegion } from "./region.js";
import * as selection from "./selection.js";

const SWIPE_PIXELS = 50;
const CONTROLS_PIXELS = 70;
const DOUBLE_TAP_MS = 500;
const NEAR_END = 5;
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const dialog = byId("viewer");
const nextSignal = onlyLatest();
let results = null;
let shownId = "";
let hasFailed = false;

export const shown = () => shownId;
const place = () => results?.photos.findIndex((photo) => photo.id === shownId) ?? -1;

export function close() {
  nextSignal();
  shownId = "";
  frame.show(null);
  dialog.close();
}

export function open(id, among) {
  [shownId, results] = [id, among];
  const [index, photos] = [place(), among?.photos ?? []];
  const hit = photos[index];
  if (hit && index >= photos.length - NEAR_END) results.more(1);
  if (hit && index < NEAR_END) results.more(-1);
  byId("previous").hidden = !hit || !(index > 0 || results.hasMore(-1));
  byId("next").hidden = !hit || !(index + 1 < photos.length || results.hasMore(1));
  hideRegion();
  frame.show(hit, photos[index + 1]);
  moments.clear(hit);
  panel.showHeading(hit);
  showPick();
  if (!dialog.open) dialog.showModal();
  describe(!hit);
}

async function describe(needsPicture = false) {
  const signal = nextSignal();
  hasFailed = false;
  try {
    const photo = await get("photo", { ...(results && search()), photo: shownId }, signal);
    if (needsPicture) frame.show(photo);
    moments.show(photo);
    panel.show(photo, signal);
  } catch (error) {
    if (signal.aborted) return;
    hasFailed = error.status !== 404;
    panel.showFault(error);
  }
}

/** Once the server answers again. */
export const mend = () => shownId && hasFailed && describe(place() < 0);

const showPick = () => (byId("pick").ariaPressed = selection.has(shownId));

async function step(direction) {
  if (place() < 0) return;
  if (!results.photos[place() + direction]) await results.more(direction);
  const next = results.photos[place() + direction];
  if (next && dialog.open) go({ photo: next.id }, { replace: true });
}

function onKey(event) {
  if (openDialog() !== dialog || isTyping(event) || isModified(event) || event.target.matches("video")) return;
  const arrow = ARROWS[event.key];
  if (event.key.toLowerCase() === "z" || (event.key === "Escape" && frame.isZoomed())) frame.toggleZoom();
  else if (arrow && frame.isZoomed()) frame.pan(...arrow);
  else if (arrow?.[0]) step(arrow[0]);
  else if (event.key === " " && event.target === byId("stage")) selection.toggle(shownId);
  else return;
  event.preventDefault();
}

/** The second tap of a double one on Close would land on the link to the start page. */
function closeByPointer() {
  const swallow = (event) => {
    if (!byId("home").contains(event.target)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", swallow, { capture: true, signal: AbortSignal.timeout(DOUBLE_TAP_MS) });
  dialog.close();
}

selection.onChange(showPick);
byId("close").addEventListener("click", closeByPointer);
byId("pick").addEventListener("click", () => selection.toggle(shownId));
byId("previous").addEventListener("click", () => step(-1));
byId("next").addEventListener("click", () => step(1));
dialog.addEventListener("close", () => current().photo && !dialog.open && closePhoto());
addEventListener("keydown", onKey);
addEventListener("taught", () => shownId && describe());

const isScrubbing = ({ target, offsetY }) =>
  target.closest("#moments") || (target.matches("video") && offsetY > target.clientHeight - CONTROLS_PIXELS);

let touchedAt = 0;
byId("stage").addEventListener("pointerdown", (event) => (touchedAt = event.clientX));
byId("stage").addEventListener("pointerup", (event) => {
  const moved = touchedAt - event.clientX;
  if (isScrubbing(event)) return;
  if (event.pointerType === "touch" && Math.abs(moved) > SWIPE_PIXELS && !frame.isZoomed()) step(Math.sign(moved));
});
