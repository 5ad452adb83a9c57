// The picture of the open photo, fitted to the stage or zoomed to its real pixels.

import { faultOf, imageUrl } from "./api.js";
import { byId, element, fill, withCode } from "./dom.js";
import { player } from "./player.js";
import { mendable, thumbnail } from "./pictures.js";
import { hasRegion, hideRegion } from "./region.js";

const DRAG_PIXELS = 4;
const [frame, scroller, button] = ["frame", "scroller", "zoom"].map(byId);
let shown = null;
let full = null;
let video = null;

export const isZoomed = () => button.ariaPressed === "true";

/** The grid's thumbnail shows at once, and the large picture covers it when it comes. */
export function show(photo, following) {
  if (isZoomed()) toggleZoom();
  video?.stop();
  [shown, full, video] = [photo, null, null];
  if (!photo) return fill(frame);
  frame.style.setProperty("--aspect", photo.width / photo.height);
  if (!photo.path || photo.duration === null) return showPicture(photo, following);
  video = player(photo, (note) => {
    video.stop();
    video = null;
    showPicture(shown);
    frame.append(note);
  });
  fill(frame, thumbnail(photo), video.node);
}

/** Go to another moment or page of the open photo. */
export function turnTo(moment) {
  if (isZoomed()) toggleZoom();
  [shown, full] = [{ ...shown, ...moment }, null];
  if (video) return video.seek(moment.time);
  const note = frame.querySelector(".unplayable");
  showPicture(shown);
  if (note) frame.append(note);
}

function showPicture(photo, following) {
  const note = element("p.fault");
  const large = mendable({ src: imageUrl(photo, "large"), alt: photo.name }, async (hasFailed) => {
    if (!hasFailed) return note.remove();
    large.after(fill(note, withCode((await faultOf(large.src))?.message ?? "This photo could not be shown.")));
  });
  large.onload = () => following && element("img", { src: imageUrl(following, "large") });
  fill(frame, thumbnail(photo), large);
}

/** The point of the photo at (x, y) in the window stays there. By default it is the middle, or a long page's top. */
export function toggleZoom({ x, y } = {}) {
  if (!shown || video) return;
  const before = frame.getBoundingClientRect();
  x ??= before.left + before.width / 2;
  y ??= before.top + (shown.height > 3 * shown.width ? 0 : before.height / 2);
  button.ariaPressed = !isZoomed();
  byId("viewer").classList.toggle("zoomed", isZoomed());
  if (!isZoomed()) return;
  // One that already shows all its pixels is enlarged all the same.
  const real = shown.width / devicePixelRatio;
  frame.style.setProperty("--zoomed", `${real > 1.1 * before.width ? real : 2 * before.width}px`);
  full ??= frame.appendChild(mendable({ src: imageUrl(shown, "full") }));
  const after = frame.getBoundingClientRect();
  const scale = after.width / before.width;
  scroller.scrollBy(after.left + (x - before.left) * scale - x, after.top + (y - before.top) * scale - y);
}

export const pan = (x, y) => scroller.scrollBy((x * scroller.clientWidth) / 4, (y * scroller.clientHeight) / 4);

let dragged = 0;
frame.addEventListener("pointerdown", () => (dragged = 0));
frame.addEventListener("pointermove", (event) => {
  if (!event.buttons || event.pointerType === "touch") return; // A finger scrolls by itself.
  dragged += Math.abs(event.movementX) + Math.abs(event.movementY);
  scroller.scrollBy(-event.movementX, -event.movementY);
});
frame.addEventListener("click", (event) => {
  // The second click of a double one has either opened the photo or zoomed it already.
  if (dragged > DRAG_PIXELS || event.detail > 1 || !event.target.matches("img, canvas")) return;
  if (hasRegion()) hideRegion();
  else toggleZoom(event);
});
button.addEventListener("click", () => toggleZoom());
