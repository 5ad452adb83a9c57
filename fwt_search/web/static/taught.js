// The list of taught words, each with the photos that are marked for and against it. All can be taken back.

import { get } from "./api.js";
import { counted, element, iconButton } from "./dom.js";
import { toast } from "./notices.js";
import { thumbnail } from "./pictures.js";
import { searchLink, sheetTitle, showSheet } from "./sheet.js";
import { forget, teach } from "./teaching.js";

const TITLE = "What you have taught";
const NOTHING = "Nothing yet. Mark a word right or wrong in an open photo, or select photos and name what is in them.";

export async function showTaught() {
  try {
    const words = await get("taught");
    showSheet(TITLE, words.length ? words.map(wordSection) : element("p.faint", {}, NOTHING));
  } catch (error) {
    toast(error.message);
  }
}

function wordSection({ word, query, learned, photos, not_photos, elsewhere }) {
  const remarks = [learned && "learned from your keywords", elsewhere > 0 && `${counted(elsewhere, "mark")} on photos that have gone`];
  return element(
    "section.taught",
    {},
    element("header", {}, element("h3", {}, searchLink(query, word)), element("span.faint", {}, remarks.filter(Boolean).join(", ")), forgetButton(word)),
    marks(word, "It’s in", photos),
    marks(word, "It’s not in", not_photos),
  );
}

/** This cannot be undone, so it takes a second click. */
function forgetButton(word) {
  const button = element("button.button", { ariaLabel: `Forget ${word}` }, "Forget");
  button.onclick = (event) => {
    if (button.classList.contains("warning")) return event.detail > 1 || forget(word);
    button.classList.add("warning");
    button.textContent = "Forget for good?";
    button.ariaLabel = `Forget ${word} for good?`;
  };
  return button;
}

function marks(word, title, photos) {
  const mark = (photo) =>
    element(
      "li",
      { title: photo.name },
      thumbnail(photo, { loading: "lazy", alt: photo.name }),
      iconButton("round", "close", `Take back ${word} on ${photo.name}`, () => teach(word, [photo.id], null)),
    );
  return photos.length > 0 && [element("p.faint", {}, `${title} ${counted(photos.length, "photo")}`), element("ul", {}, photos.map(mark))];
}

addEventListener("taught", () => sheetTitle() === TITLE && showTaught());
