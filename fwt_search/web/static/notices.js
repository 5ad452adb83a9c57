// What the page says in place of photos, and in passing.

import { byId, element, fill, openDialog, withCode } from "./dom.js";

const TOAST_MS = 8000;
const OFFER_MS = 30_000;
let timer;

/** `actions` are pairs of a label and a function. */
export function notice(title, text, actions = []) {
  const buttons = actions.filter(Boolean).map(([label, onclick]) => element("button.button", { key: label, onclick }, label));
  buttons[0]?.classList.add("primary");
  fill(byId("notice"), element("h2", {}, title), element("p", {}, text), element("div", {}, buttons)).hidden = false;
}

export function clearNotice() {
  byId("notice").hidden = true;
}

export const clearToast = () => byId("toast").hidePopover();

export function toast(text, action = null) {
  clearToast();
  const button = action && element("button", { onclick: action[1] }, action[0]);
  (openDialog() ?? document.body).append(fill(byId("toast"), withCode(text), button)); // Elsewhere it would be inert.
  byId("toast").showPopover();
  clearTimeout(timer);
  timer = setTimeout(clearToast, action ? OFFER_MS : TOAST_MS);
}
