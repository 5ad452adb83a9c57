// Beside a photo: why it matched, its words, its text and its facts.

import { searchFor } from "./address.js";
import { get } from "./api.js";
import { element, fill, icon, iconButton, percent } from "./dom.js";
import { hideRegion, showRegion } from "./region.js";
import { teach } from "./teaching.js";

const FIRST_WORDS = 10;
const SOURCES = {
  name: "In a file, folder or place name",
  text: "In its text",
  keyword: "One of its keywords",
  camera: "Taken with this camera",
  place: "Taken there",
};
const DATE_STYLES = {
  year: { year: "numeric" },
  month: { year: "numeric", month: "long" },
  day: { dateStyle: "long" },
  time: { dateStyle: "long", timeStyle: "short" },
};
const dateOf = ({ taken, precision }) => new Date(taken).toLocaleString(undefined, DATE_STYLES[precision ?? "time"]);

/** `reasons` are those of its hit, if it is one. */
export function panel(photo, reasons, signal) {
  const isExplained = (one) => reasons.some((reason) => isSame(one, reason));
  const words = photo.words.filter((one) => !isExplained(one)).map((one) => wordRow(photo, one));
  const rest = words.splice(FIRST_WORDS);
  return [
    heading(photo),
    section("Why it matched", reasons.map((reason) => reasonRow(photo, reason, signal))),
    section("Its text", photo.text.map((text) => element("p.prose", { dir: "auto" }, text))),
    section(reasons.length ? "Also in it" : "What is in it", [
      element("p.hint", {}, "Point to see where. Mark right or wrong to teach."),
      ...words,
      rest.length > 0 && element("details", {}, element("summary", {}, `${rest.length} more`), rest),
      newWord(photo),
    ]),
    section("Details", [
      element("dl", {}, photo.facts.flatMap(([name, value]) => [element("dt", {}, name), element("dd", {}, value)])),
    ]),
  ];
}

const isSame = (one, other) => one.key === other.key;
const section = (title, parts) => parts.length > 0 && element("section", {}, element("h3", {}, title), parts);

function heading(photo) {
  return element(
    "header",
    {},
    element("h2", { id: "photo-name" }, photo.name),
    photo.taken && element("p.faint", {}, dateOf(photo)),
    element("button.button", { onclick: () => searchFor(photo.like) }, icon("like"), "More like this"),
  );
}

function wordRow(photo, { word, query, probability, verdict }, label = word) {
  const row = element("div.word");
  const [bar, share] = [element("span.bar"), element("span.share")];
  const buttons = [
    iconButton("round.right", "check", `Right: ${word} is in this photo`, () => decide(true)),
    iconButton("round.wrong", "close", `Wrong: ${word} is not in this photo`, () => decide(false)),
  ];

  function mark(present) {
    verdict = present;
    const certainty = Number(present ?? probability);
    bar.style.setProperty("--share", percent(certainty));
    // Small probabilities are not stored, and read 0.
    fill(share, { true: "yes", false: "no" }[present] ?? (certainty ? percent(certainty) : "low"));
    row.classList.toggle("unlikely", certainty < 0.5);
    buttons[0].ariaPressed = present === true;
    buttons[1].ariaPressed = present === false;
  }

  async function decide(present) {
    const next = present === verdict ? null : present;
    if (await teach(word, [photo.id], next)) mark(next);
  }

  mark(verdict);
  for (const name of ["mouseenter", "focusin"]) row.addEventListener(name, () => showRegion(photo.id, word));
  for (const name of ["mouseleave", "focusout"]) row.addEventListener(name, hideRegion);
  const name = element("button.name", { title: `Search for ${word}`, onclick: () => searchFor(query) }, label);
  return fill(row, name, bar, share, buttons);
}

function reasonRow(photo, reason, signal) {
  const { word, label, excluded, matched, source } = reason;
  const verdict = photo.words.find((one) => isSame(one, reason))?.verdict ?? null;
  const name = [excluded && icon("without"), label];
  const account = element("p.account", {}, accountOf(reason));
  const row = word
    ? wordRow(photo, { ...reason, verdict }, name)
    : element("div.word", {}, element("span.literal", {}, name));
  row.classList.toggle("excluded", excluded);
  row.append(account);
  if (word && matched && source !== "correction") {
    // The line is true without these figures, which need the model.
    get("contributions", { photo: photo.id, word }, signal).then((parts) => parts && account.append(steps(parts)), () => {});
  }
  return row;
}

function accountOf({ source, matched, excluded }) {
  if (source === "correction") return `You said that it is ${matched ? "" : "not "}there`;
  if (!matched) return `${excluded ? "Excluded, and not" : "Not"} found in ${source === "text" ? "its text" : "it"}`;
  return SOURCES[source] ?? "Seen in it";
}

function steps({ pixels, topics, text }) {
  const withText = percent(text) === percent(topics) ? "" : `, with text ${percent(text)}`;
  return `: pixels ${percent(pixels)}, with topics ${percent(topics)}${withText}`;
}

function newWord(photo) {
  const input = element("input", { placeholder: "A missing word, or a name", ariaLabel: "Word to teach", required: true });
  const form = element("form", {}, input, element("button.button", {}, "Teach"));
  form.onsubmit = async (event) => {
    event.preventDefault();
    const word = input.value.trim();
    if (!(await teach(word, [photo.id], true))) return;
    form.before(wordRow(photo, { word, query: `"${word.replaceAll('"', " ")}"`, probability: 1, verdict: true }));
    form.reset();
  };
  return form;
}
