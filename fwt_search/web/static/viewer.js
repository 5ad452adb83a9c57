// One photo at full size, over the grid.

import { closePhoto, current, go } from "./address.js";
import { get, imageFault, imageUrl, onlyLatest } from "./api.js";
import { byId, element, fill, isModified, isTyping } from "./dom.js";
import { panel } from "./panel.js";
import { hideRegion } from "./region.js";

const SWIPE_PIXELS = 50;
const dialog = byId("viewer");
const nextSignal = onlyLatest();
let photos = [];
let results = null;
let shownId = "";

export const shown = () => shownId;

export function close() {
  nextSignal();
  shownId = "";
  dialog.close();
}

export async function open(id, among) {
  const signal = nextSignal();
  [shownId, results, photos] = [id, among, among?.photos ?? []];
  const place = photos.findIndex((photo) => photo.id === id);
  const hit = photos[place];
  if (place >= photos.length - 5) results?.more();
  byId("previous").hidden = place <= 0;
  byId("next").hidden = !hit || place + 1 >= results.total;
  hideRegion();
  if (hit) showPicture(hit, photos[place + 1]);
  else fill(byId("frame"));
  if (!dialog.open) {
    fill(byId("panel"));
    dialog.showModal();
  }
  byId("stage").focus();
  byId("panel").inert = true; // Its buttons are still those of the photo before.
  try {
    const photo = await get("photo", { photo: id }, signal);
    if (!hit) showPicture(photo);
    const reasons = hit?.reasons.map((reason, term) => ({ ...among.terms[term], ...reason })) ?? [];
    fill(byId("panel"), panel(photo, reasons, signal)).scrollTop = 0;
  } catch (error) {
    if (signal.aborted) return;
    fill(byId("panel"), element("h2", { id: "photo-name" }, "This photo cannot be shown"), element("p", {}, error.message));
  }
  byId("panel").inert = false;
}

/** The grid's thumbnail shows at once, and the large picture covers it when it comes. */
function showPicture(photo, following) {
  const frame = byId("frame");
  const small = element("img", { src: imageUrl(photo), alt: "", onerror: () => small.remove() });
  const large = element("img", { src: imageUrl(photo, "large"), alt: photo.name });
  large.onload = () => following && element("img", { src: imageUrl(following, "large") });
  large.onerror = async () => {
    if (small.naturalWidth) large.remove();
    else large.replaceWith(element("p.missing", {}, await imageFault(large.src)));
  };
  frame.style.setProperty("--aspect", photo.width / photo.height);
  fill(frame, small, large);
}

async function step(direction) {
  const place = photos.findIndex((photo) => photo.id === shownId);
  if (place < 0) return;
  if (place + direction === photos.length) await results.more();
  if (photos[place + direction] && dialog.open) go({ photo: photos[place + direction].id }, { replace: true });
}

byId("close").addEventListener("click", () => dialog.close());
byId("previous").addEventListener("click", () => step(-1));
byId("next").addEventListener("click", () => step(1));
dialog.addEventListener("close", () => current().photo && !dialog.open && closePhoto());
addEventListener("keydown", (event) => {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (direction && dialog.open && !isTyping(event) && !isModified(event)) step(direction);
});

let touchedAt = 0;
byId("stage").addEventListener("pointerdown", (event) => (touchedAt = event.clientX));
byId("stage").addEventListener("pointerup", (event) => {
  const moved = touchedAt - event.clientX;
  if (event.pointerType === "touch" && Math.abs(moved) > SWIPE_PIXELS) step(Math.sign(moved));
});
