// The writing in the open photo: the lines that matched are marked in it, and all of it can be copied.

import { byId, clock, element, icon } from "./dom.js";
import { copyText } from "./taking.js";

const NEAR_SECONDS = 0.5;
const frame = byId("frame");
let marks = [];
let markedTime = null;

function outline(classes, { box: [left, top, right, bottom] }) {
  const made = element(`span.${classes}`);
  const sides = { left, top, width: right - left, height: bottom - top };
  for (const [name, share] of Object.entries(sides)) made.style[name] = `${100 * share}%`;
  return made;
}

export function markWriting({ writing }) {
  const matched = writing.filter((line) => line.matched);
  for (const mark of marks) mark.remove();
  [marks, markedTime] = [matched.map((line) => outline("written.matched", line)), matched[0]?.time];
  frame.append(...marks);
}

/** The parts of the panel's section. */
export function writingParts({ writing }) {
  if (!writing.length) return [];
  const copy = () => copyText(writing.map((line) => line.text).join("\n"), "the writing");
  const rows = writing.map((line, place) => [headingOf(line, writing[place - 1]), row(line)]);
  const list = element("div.writing", { tabIndex: 0, role: "group", ariaLabel: "The writing" }, rows);
  requestAnimationFrame(() => (list.scrollTop = (list.querySelector("mark")?.offsetTop ?? 0) - list.clientHeight / 3));
  return [list, element("button.button", { key: "copy writing", onclick: copy }, icon("copy"), "Copy the writing")];
}

function headingOf({ time, page }, before) {
  const isNew = time !== (before?.time ?? null) || page !== (before?.page ?? null);
  return isNew && element("p.faint", {}, page ? `Page ${page}` : clock(time));
}

function row(line) {
  const made = element("p", { dir: "auto" }, line.matched ? element("mark", {}, line.text) : line.text);
  if (line.time === null && line.page === null) {
    let shown = null;
    made.onpointerenter = () => frame.append((shown = outline("written", line)));
    made.onpointerleave = () => shown?.remove();
  }
  return made;
}

function follow({ target: { currentTime } }) {
  for (const mark of marks) mark.hidden = Math.abs(currentTime - markedTime) > NEAR_SECONDS;
}

frame.addEventListener("timeupdate", follow, { capture: true });
