// A dialog for lists and help.

import { startSearch } from "./address.js";
import { byId, element, fill } from "./dom.js";

const dialog = byId("sheet");

export const sheetTitle = () => (dialog.open ? byId("sheet-title").textContent : "");

export function showSheet(title, ...content) {
  const scroll = sheetTitle() === title ? dialog.scrollTop : 0;
  fill(byId("sheet-title"), title);
  fill(byId("sheet-body"), ...content);
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = scroll;
}

export function searchLink(query, text = query) {
  const onclick = () => {
    dialog.close();
    startSearch(query);
  };
  return element("button.link", { key: `search ${query}`, title: `Search for ${text}`, onclick }, text);
}

byId("close-sheet").addEventListener("click", () => dialog.close());
// Its children fill it, so a press on the dialog itself is one on the backdrop.
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
addEventListener("popstate", () => dialog.close());
