// Beside a photo: why it matched, its words, its writing, its text and its facts.

import { startSearch } from "./address.js";
import { get } from "./api.js";
import { byId, element, fill, icon, iconButton, percent, withCode } from "./dom.js";
import { hideRegion, showAbsence, showRegion } from "./region.js";
import { copyPaths, download } from "./taking.js";
import { teach } from "./teaching.js";
import { markWriting, writingParts } from "./writing.js";

const FIRST_WORDS = 10;
const DATE_STYLES = {
  year: { year: "numeric" },
  month: { year: "numeric", month: "long" },
  day: { dateStyle: "long" },
  time: { dateStyle: "long", timeStyle: "short" },
};
const root = byId("panel");
// The keys of the words as they were first shown, so that marking one moves none.
let order = [];

const dateOf = ({ taken, precision }) => new Date(taken).toLocaleString(undefined, DATE_STYLES[precision ?? "time"]);
const section = (title, parts) => parts.length > 0 && element("section", {}, element("h3", {}, title), parts);
const link = (text, query) =>
  query ? element("button.link", { title: `Search for ${text}`, onclick: () => startSearch(query) }, text) : text;

/** What the grid knows of it, until the rest has come. */
export function showHeading(photo) {
  order = [];
  fill(root, photo && heading(photo)).scrollTop = 0;
}

export function showFault(error) {
  const title = root.querySelector("header") ?? element("h2", { id: "photo-name" }, "This photo cannot be shown");
  fill(root, title, element("p", {}, withCode(error.message)));
}

export function show(photo, signal) {
  const { reasons } = photo;
  const others = photo.words.filter((one) => !reasons.some((reason) => reason.key === one.key));
  others.sort((one, other) => order.indexOf(one.key) - order.indexOf(other.key));
  order = others.map((one) => one.key);
  const words = others.map((one) => wordRow(photo, one));
  const rest = words.splice(FIRST_WORDS);
  const [scroll, open] = [root.scrollTop, root.querySelector("details")?.open];
  fill(
    root,
    heading(photo),
    section("Why it matched", reasons.map((reason) => reasonRow(photo, reason, signal))),
    section("Written in it", writingParts(photo)),
    section("Its text", photo.text.map((text) => element("p.prose", { dir: "auto" }, text))),
    section(reasons.some((reason) => reason.word) ? "Also in it" : "What is in it", [
      element("p.hint", {}, "Choose a word to see where it is. Mark it right or wrong to teach."),
      ...words,
      rest.length > 0 && element("details", { open }, element("summary", {}, `${rest.length} more`), rest),
      newWord(photo),
    ]),
    section("Details", [element("dl", {}, photo.facts.map(fact))]),
  ).scrollTop = scroll;
  markWriting(photo);
}

function heading(photo) {
  const like = { key: "like", disabled: !photo.like, onclick: () => startSearch(photo.like) };
  return element(
    "header",
    {},
    element("h2", { id: "photo-name" }, photo.name),
    photo.taken && element("p.faint", {}, link(dateOf(photo), photo.same_date)),
    element(
      "div",
      {},
      element("button.button", like, icon("like"), "More like this"),
      photo.path && [
        element("button.button", { key: "download", onclick: () => download([photo.id]) }, icon("download"), "Download"),
        iconButton("button", "copy", "Copy its path", () => copyPaths([photo.id])),
      ],
    ),
  );
}

function fact({ name, values }) {
  const links = values.map(({ text, query }, place) => [place > 0 && ", ", link(text, query)]);
  return [element("dt", {}, name), element("dd", {}, links)];
}

/** `seen` is whether the picture shows it. One that may be there is located with a question mark. */
function wordRow(photo, { word, query, probability, verdict, seen = verdict !== false }, label = word) {
  const certainty = Number(verdict ?? probability);
  const bar = element("span.bar");
  bar.style.setProperty("--share", percent(certainty));
  // Small probabilities are not stored, and read 0.
  const share = { true: "yes", false: "no" }[verdict] ?? (certainty ? percent(certainty) : "low");

  function mark(present, name, symbol, title) {
    const button = iconButton(`round.${name}`, symbol, title, () => teach(word, [photo.id], present === verdict ? null : present));
    button.ariaPressed = present === verdict;
    return button;
  }

  const locate = () => seen && showRegion(photo.id, word, certainty < 0.5 ? `${word}?` : word);
  const where = { title: `Show where ${word} is`, key: `where ${word}`, onclick: () => locate() || showAbsence(word) };
  const row = element(
    certainty < 0.5 ? "div.word.unlikely" : "div.word",
    {},
    element("button.name", where, label),
    bar,
    element("span.share", {}, share),
    iconButton("round", "search", `Search for ${word}`, () => startSearch(query)),
    mark(true, "right", "check", `Right: ${word} is in this photo`),
    mark(false, "wrong", "close", `Wrong: ${word} is not in this photo`),
  );
  row.addEventListener("pointerenter", (event) => event.pointerType === "touch" || locate());
  row.addEventListener("pointerleave", (event) => event.pointerType === "touch" || hideRegion());
  row.addEventListener("focusin", locate);
  row.addEventListener("focusout", hideRegion);
  return row;
}

function reasonRow(photo, reason, signal) {
  const { word, key, label, excluded, matched, source, probability } = reason;
  const verdict = photo.words.find((one) => one.key === key)?.verdict ?? null;
  const name = [excluded && icon("without"), label];
  const account = element("p.account", {}, reason.account, !word && probability > 0 && `: ${percent(probability)}`);
  const row = word
    ? wordRow(photo, { ...reason, query: excluded ? reason.opposite : reason.query, verdict, seen: verdict ?? reason.seen }, name)
    : element("div.word", {}, element("span.literal", {}, name));
  row.classList.toggle("excluded", excluded);
  row.append(account);
  if (word && matched && source === "pixels") {
    // The line is true without these figures, which need the model.
    get("contributions", { photo: photo.id, word }, signal).then((parts) => parts && account.append(steps(parts)), () => {});
  }
  return row;
}

function steps({ pixels, topics, text }) {
  const withText = percent(text) === percent(topics) ? "" : `, with text ${percent(text)}`;
  return `: pixels ${percent(pixels)}, with topics ${percent(topics)}${withText}`;
}

function newWord(photo) {
  const input = element("input", { key: "new word", placeholder: "A missing word, or a name", ariaLabel: "Word to teach", required: true });
  // A capital makes a name of a word, so a phone must not add one.
  for (const name of ["autocapitalize", "autocorrect", "autocomplete"]) input.setAttribute(name, "off");
  const form = element("form", {}, input, element("button.button", { key: "teach" }, "Teach"));
  form.onsubmit = (event) => {
    event.preventDefault();
    teach(input.value.trim(), [photo.id], true);
  };
  return form;
}
