// Under the search box, for as long as it is true: what has gone wrong, and how far indexing is.

import { byId, element, fill, iconButton, withCode } from "./dom.js";

const troubles = { server: "", pictures: "" };
const dismissed = new Set();
const [troubleLine, indexingLine] = [element("p.trouble", { hidden: true }), element("p", { hidden: true })];
let shown = "";

/** Without text, that trouble has ended. A server that does not answer explains all the others. */
export function trouble(kind, text = "") {
  if (!text) dismissed.delete(troubles[kind]);
  troubles[kind] = text;
  const worst = Object.values(troubles).find((one) => one && !dismissed.has(one)) ?? "";
  if (worst === shown) return;
  shown = worst;
  const dismiss = iconButton("round", "close", "Dismiss", () => {
    dismissed.add(worst);
    trouble(kind, troubles[kind]);
  });
  fill(troubleLine, element("span", {}, withCode(worst)), dismiss).hidden = !worst;
}

export function progressOf({ stage, done, total }) {
  const count = total ? `${done.toLocaleString()} of ${total.toLocaleString()}` : done > 0 && done.toLocaleString();
  const bar = element("progress", total ? { max: total, value: done, ariaLabel: stage } : { ariaLabel: stage });
  return [element("span", {}, stage, count ? `: ${count}` : "…"), bar];
}

export function indexing(step) {
  fill(indexingLine, step && progressOf(step)).hidden = !step;
}

indexingLine.ariaLive = "off";
fill(byId("status"), troubleLine, indexingLine);
