// The search box: a chip for each term of the query, and completion of the word being typed.

import { current, goHome, search, searchFor, startSearch } from "./address.js";
import { get, imageUrl, onlyLatest } from "./api.js";
import { byId, element, fill, icon, iconButton, isModified, isTyping, openDialog } from "./dom.js";

const input = byId("query");
const list = byId("completions");
const nextSignal = onlyLatest();
let chips = [];
let chipsFor = "";
let offered = [];
let chosen = -1;
let startsAfresh = false;
let leaveDown;

export const onLeaveDown = (handler) => (leaveDown = handler);

// With a mere space, the chips `hot` and `dog` would be read as one phrase.
const joined = (parts) => parts.filter(Boolean).join(" AND ");

/** The present query with one chip in another form, or without it. */
export const queryWith = (chip, form) => joined(chips.map((one) => (one.query === chip.query ? form : one.query)));

export function narrow(term) {
  // While a search is on its way, the chips are still those of the one before.
  const { q } = current();
  searchFor(joined([q === chipsFor ? joined(chips.map((chip) => chip.query)) : q, term]));
}

/** Nothing can be added to a search that found nothing, so then what is typed replaces it. */
export function showChips(read, { isFruitless = false } = {}) {
  startsAfresh = isFruitless;
  const hadFocus = byId("chips").contains(document.activeElement);
  [chips, chipsFor] = [read, current().q];
  fill(byId("chips"), chips.map(chipElement)).scrollTo(byId("chips").scrollWidth, 0);
  const advice = input.clientWidth < 300 ? "Add a word" : "Add a word, or -word to leave it out";
  input.placeholder = !chips.length ? "Search, as in: dog on the beach -person" : isFruitless ? "A new search" : advice;
  byId("clear").hidden = !current().q;
  if (hadFocus && matchMedia("(hover: hover)").matches) input.focus();
}

/** Put back what could not be read, so that it can be mended. */
export function giveBack(query) {
  const start = `${joined(chips.map((chip) => chip.query))} AND `;
  const kept = query.startsWith(start);
  showChips(kept ? chips : []);
  input.value = kept ? query.slice(start.length) : query;
  input.focus();
}

function chipElement(chip) {
  const title = chip.excluded ? "Require it instead" : "Leave it out instead";
  return element(
    chip.excluded ? "li.chip.excluded" : "li.chip",
    {},
    element(
      "button.term",
      { type: "button", title, onclick: () => searchFor(queryWith(chip, chip.opposite)) },
      chip.excluded && icon("without"),
      element("span", {}, chip.signed),
      chip.photo && element("img", { src: imageUrl(chip.photo), alt: chip.photo.name }),
    ),
    iconButton("remove", "close", `Remove ${chip.label}`, () => searchFor(queryWith(chip, ""))),
  );
}

const isAfresh = () => startsAfresh && current().q === chipsFor;

function submit(text, alone = false) {
  input.value = "";
  offer([]);
  if (text.trim()) (alone || isAfresh() ? startSearch : narrow)(text.trim());
  if (matchMedia("(hover: none)").matches) input.blur(); // The keyboard would cover the results.
}

function offer(completions) {
  nextSignal();
  offered = completions;
  fill(list, completions.map(completionElement));
  list.hidden = !completions.length;
  input.ariaExpanded = !list.hidden;
  choose(-1);
}

function completionElement({ label, kind, count, query, opposite, excluded, alone }, place) {
  const exclude = (event) => {
    event.stopPropagation();
    submit(opposite);
  };
  return element(
    "li",
    { id: `completion-${place}`, role: "option", onclick: () => submit(query, alone) },
    element("span", {}, excluded && (kind === "word" ? "no " : "not "), label),
    element("span.faint", {}, [kind !== "word" && kind, count?.toLocaleString(), alone && "as a new search"].filter(Boolean).join(" · ")),
    !excluded && !alone && element("button", { type: "button", tabIndex: -1, onclick: exclude }, icon("without"), "Leave out"),
  );
}

function choose(place) {
  chosen = place;
  [...list.children].forEach((item, its) => (item.ariaSelected = its === place));
  input.setAttribute("aria-activedescendant", list.children[place]?.id ?? "");
}

async function complete() {
  if (!input.value.trim()) return offer([]);
  // What is on offer was for other text. Completion is only a help, so its failure is left for the search to report.
  choose(-1);
  await get("completions", { ...(!isAfresh() && search()), text: input.value }, nextSignal()).then(offer, () => {});
}

function onKey(event) {
  if (event.isComposing) return;
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && offered.length) choose(((chosen + 1 + step + offered.length + 1) % (offered.length + 1)) - 1);
  else if (step === 1) leaveDown();
  else if (event.key === "Enter" && chosen >= 0) submit(offered[chosen][event.shiftKey ? "opposite" : "query"], offered[chosen].alone);
  else if (event.key === "Escape" && offered.length) offer([]);
  else if (event.key === "Escape") leaveDown();
  else if (event.key === "Backspace" && !input.value && chips.length && !event.repeat) {
    searchFor(queryWith(chips.at(-1), ""));
  } else return;
  event.preventDefault();
}

input.addEventListener("input", complete);
input.addEventListener("keydown", onKey);
input.addEventListener("blur", () => offer([]));
list.addEventListener("mousedown", (event) => event.preventDefault()); // Or the box would lose focus before the click.
byId("search").addEventListener("submit", (event) => {
  event.preventDefault();
  submit(input.value);
});
byId("clear").addEventListener("click", () => {
  input.value = "";
  goHome();
  input.focus();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || isTyping(event) || isModified(event) || openDialog()) return;
  event.preventDefault();
  input.focus();
});
