// Where a word is: the rest of the photo is dimmed.

import { get, imageUrl, onlyLatest } from "./api.js";
import { byId, element, percent } from "./dom.js";

const SHADE = 185;
const nextSignal = onlyLatest();
let shown = [];

export function hideRegion() {
  for (const node of shown) node.remove();
  return nextSignal();
}

export const hasRegion = () => shown.some((node) => node.isConnected);

/** A model names a likeliest place even for what is not there, so that gets words alone. */
export function showAbsence(word) {
  hideRegion();
  shown = [element("span.region-label", {}, `No ${word} is seen here`)];
  byId("frame").append(...shown);
}

export async function showRegion(id, word, text = word) {
  const signal = hideRegion();
  // Some models cannot place a word, and pointing at one is no reason for a complaint.
  const place = await get("region", { photo: id, word }, signal).catch(() => null);
  if (!place || signal.aborted) return;
  const label = element("span.region-label", {}, text);
  [label.style.left, label.style.top] = place.point.map((share) => percent(Math.min(Math.max(share, 0.1), 0.9)));
  // It may be in another frame than the one that is showing.
  const picture = place.frame === null ? [] : [element("img", { alt: "", src: imageUrl({ id, frame: place.frame, time: 0 }, "large") })];
  shown = [...picture, shade(place.mask), label];
  byId("frame").append(...shown);
}

/** A pixel for each cell of the mask. The browser's scaling gives it a soft edge, which suits how coarse it is. */
function shade(mask) {
  const canvas = element("canvas", { width: mask[0].length, height: mask.length });
  const pixels = Uint8ClampedArray.from(mask.flat().flatMap((inside) => [0, 0, 0, inside ? 0 : SHADE]));
  canvas.getContext("2d").putImageData(new ImageData(pixels, canvas.width), 0, 0);
  return canvas;
}
