// Under a video or a file of several pages: its frames, with those that match marked.

import { imageUrl } from "./api.js";
import { byId, clock, element, fill } from "./dom.js";
import { turnTo } from "./frame.js";

const root = byId("moments");
let photo = null;
let buttons = [];

/** A video keeps room for them from the start, so that it does not jump when they come. */
export function clear(hit) {
  [photo, buttons] = [null, []];
  fill(root).hidden = !Number.isFinite(hit?.duration);
}

export function show(described) {
  const { frames, duration } = described;
  const current = photo ? buttons.findIndex((button) => button.ariaCurrent === "true") : described.frame;
  [photo, buttons] = [described, frames.map((frame) => button(described, frame))];
  root.hidden = duration === null && frames.length < 2;
  root.style.setProperty("--aspect", photo.width / photo.height);
  const marks = frames.map(({ time, matched }, place) => matched && mark("span", time, frames[place + 1]?.time ?? duration));
  fill(
    root,
    duration > 0 && element("div.track", { ariaHidden: true }, marks, mark("span.now", photo.time, photo.time)),
    element("ul", { ariaLabel: duration === null ? "Frames" : "Moments" }, buttons.map((one) => element("li", {}, one))),
  );
  point(current);
  buttons[current]?.scrollIntoView({ block: "nearest", inline: "center" });
}

function button(owner, frame) {
  const name = frame.page ? `Page ${frame.page}` : clock(frame.time);
  const image = element("img", { alt: "", loading: "lazy", draggable: false });
  image.src = imageUrl({ ...owner, ...frame }); // Last, or it would not wait until it is in view.
  const onclick = () => (turnTo(frame), point(frame.frame));
  const properties = { ariaLabel: frame.matched ? `${name}, a match` : name, key: `frame ${frame.frame}`, onclick };
  return element(frame.matched ? "button.matched" : "button", properties, image, element("span", {}, name));
}

const share = (seconds) => `${(100 * seconds) / photo.duration}%`;

function mark(tag, start, end) {
  const made = element(tag);
  [made.style.left, made.style.width] = [share(start), share(end - start)];
  return made;
}

const point = (current) => buttons.forEach((one, place) => (one.ariaCurrent = place === current));

function follow({ target: { currentTime } }) {
  if (!photo?.duration) return;
  point(photo.frames.findLastIndex(({ time }, place) => place === 0 || time <= currentTime));
  root.querySelector(".now").style.left = share(currentTime);
}

byId("frame").addEventListener("timeupdate", follow, { capture: true });
