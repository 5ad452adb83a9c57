// What can be typed, by example, and the keys.

import { element } from "./dom.js";
import { searchLink, showSheet } from "./sheet.js";

const EXAMPLES = [
  ["a dog on the beach", "Describe the photo, in any language"],
  ["beach -person", "Leave out a word. “beach without people” does the same"],
  ["cat or dog", "Either of them"],
  ["snow in 2019", "A date: also “last summer”, “christmas 2011” or “before 2005”"],
  ["place:lisbon", "A town, region or country. Its bare name also finds text"],
  ["person:anna", "Someone who is named in the photo’s tags"],
  ["folder:holidays", "Words in the name of a folder"],
  ["camera:iphone", "A make or a model"],
  ["is:favorite", "Also is:portrait, is:panorama, type:raw and rating:4..5"],
  ["text:invoice", "Only in captions, keywords, names and writing, not by its looks"],
  ["written:exit", "Only in the writing in the picture, once index --ocr has read it"],
  ["bird*", "Any word that starts so"],
];
const KEYS = [
  ["/", "Go to the search box. ↓ goes from there to the photos"],
  ["Shift+Enter", "Leave out the chosen completion"],
  ["← ↑ → ↓", "Move among photos, topics or words"],
  ["Enter, Space", "Open a photo, or select it"],
  ["Z", "Zoom the open photo"],
  ["Esc", "Close, or clear the selection"],
];

const table = (rows, term) => element("dl.help", {}, rows.map(([a, b]) => [element("dt", {}, term(a)), element("dd", {}, b)]));

export function showHelp() {
  showSheet(
    "How to search",
    element("p.faint", {}, "Each thing that you enter is added to the search as a chip. Click a chip to turn it round."),
    table(EXAMPLES, (query) => searchLink(query)),
    element("section.keys", {}, element("h3", {}, "Keys"), table(KEYS, (keys) => element("kbd", {}, keys))),
  );
}
