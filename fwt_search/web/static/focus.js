// The keyboard's place: it is never dropped, and a long list is one stop for Tab.

import { isModified, openDialog } from "./dom.js";

const FALLBACKS = ["#stage", "#close-sheet", "#notice button", "#grid a[tabindex='0']", "#query"];
const STEPS = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 };
let focused = null;
let usesKeyboard = false;

const isShown = (node) => node?.isConnected && node.checkVisibility();

/** When the focused element goes, the focus passes to its replacement, or else to what the user will want next. */
function catchFocus() {
  if (!usesKeyboard || !focused || isShown(focused)) return;
  const same = focused.dataset.key ? [`[data-key="${CSS.escape(focused.dataset.key)}"]`] : [];
  const scope = openDialog() ?? document;
  const heirs = [...same, ...FALLBACKS].map((selector) => scope.querySelector(selector));
  heirs.find(isShown)?.focus({ preventScroll: true });
}

/** Tab reaches one of the list's buttons, and the arrows move among them. */
export function oneTabStop(list) {
  const buttons = () => [...list.querySelectorAll("button")];

  function leaveOneStop() {
    const all = buttons();
    const stop = all.find((one) => one === document.activeElement) ?? all.find((one) => one.ariaPressed === "true");
    for (const button of all) button.tabIndex = button === (stop ?? all[0]) ? 0 : -1;
  }

  new MutationObserver(leaveOneStop).observe(list, { childList: true });
  list.addEventListener("focusin", leaveOneStop);
  list.addEventListener("keydown", (event) => {
    if (!STEPS[event.key] || isModified(event)) return;
    event.preventDefault();
    const shown = buttons().filter(isShown);
    shown[shown.indexOf(event.target) + STEPS[event.key]]?.focus();
  });
}

addEventListener("focusin", (event) => (focused = event.target));
addEventListener("keydown", () => (usesKeyboard = true), true);
addEventListener("pointerdown", () => (usesKeyboard = false), true);
new MutationObserver(catchFocus).observe(document.body, {
  subtree: true,
  childList: true,
  attributeFilter: ["hidden", "open"],
});
