// Keeps the page in step with its URL and with the library.

import * as address from "./address.js";
import { get, onlyLatest } from "./api.js";
import { byId, element, isModified, signed } from "./dom.js";
import * as grid from "./grid.js";
import { clearNotice, clearToast, notice, toast } from "./notices.js";
import { Results } from "./results.js";
import * as searchbox from "./searchbox.js";
import * as selection from "./selection.js";
import * as summary from "./summary.js";
import * as topics from "./topics.js";
import * as viewer from "./viewer.js";

const POLL_MS = 2000;
const PATIENCE_MS = 1200;
const TOPICS_MS = 250;
const REST_FACTOR = 4;
const nextSignal = onlyLatest();
let results = null;
let extras = null;
let asked = "";
let isLoading = false;
let wasTaught = false;
let wasUnreachable = false;

async function arrived() {
  const { photo } = address.current();
  const left = photo ? "" : viewer.shown();
  if (left) viewer.close();
  if (asked !== JSON.stringify(address.search())) await load(history.state ?? {});
  else if (left) {
    grid.show(results);
    grid.focusOn(left);
    if (wasTaught) await reload();
  }
  const wanted = address.current().photo;
  if (wanted && wanted !== viewer.shown()) {
    address.remember(position()); // So that a reload finds its hit again.
    viewer.open(wanted, results);
  }
}

const position = () => ({ scroll: scrollY, loaded: results?.photos.length });

/** The same search again, with no sign of loading and no jump. */
const reload = () => load({ loaded: position().loaded, quietly: true });

async function load({ scroll = 0, loaded = 0, quietly = false }) {
  const [search, signal] = [address.search(), nextSignal()];
  asked = JSON.stringify(search);
  [isLoading, wasTaught, wasUnreachable] = [true, false, false];
  document.body.classList.toggle("loading", !quietly);
  const endWaiting = quietly ? null : explainWaiting();
  const report = (error) => signal.aborted || toast(error.message);
  const themes = search.q ? null : get("topics", {}, signal).then(topics.show, () => {});
  try {
    const found = await Results.find(search, loaded, signal);
    // Topics go above the grid, so they are worth a short wait: coming later, they would push it down.
    if (themes) await Promise.race([themes, new Promise((resolve) => setTimeout(resolve, TOPICS_MS))]);
    else topics.show([]);
    signal.throwIfAborted();
    display(found, quietly);
    if (!quietly) scrollTo(0, scroll);
    extras = Promise.all([themes, summary.showRefinements(found, signal).catch(report)]);
  } catch (error) {
    if (signal.aborted) return;
    displayFault(error, search);
  } finally {
    endWaiting?.();
  }
  isLoading = false;
  byId("refresh").hidden = true;
  document.body.classList.remove("loading");
}

/** Returns the function that ends the wait. */
function explainWaiting() {
  let wasSaid = false;
  const timer = setTimeout(() => {
    wasSaid = true;
    toast("Still looking. A new phrase takes longer the first time.");
  }, PATIENCE_MS);
  return () => (wasSaid ? clearToast() : clearTimeout(timer));
}

function display(found, isRefresh) {
  results = found;
  results.onGrowth = () => results === found && grid.show(found);
  const labels = found.chips.map(signed);
  document.title = labels.length ? `${labels.join(", ")} – Photos` : "Photos";
  searchbox.showChips(found.chips);
  selection.propose(found.chips.find((chip) => chip.word && !chip.excluded)?.word ?? "");
  summary.show(found, isRefresh);
  clearNotice();
  grid.show(found);
  if (!found.total) explainNothing(found);
}

function explainNothing({ search, chips, suggestion }) {
  if (!search.q) {
    const advice = ["Run ", element("code", {}, "fwt-search index FOLDER"), " and they will appear here as it works."];
    return notice("No photos yet", advice);
  }
  const last = chips.at(-1);
  notice("No photo matches", "Try fewer words or other words, or accept matches that are less sure.", [
    suggestion && [`Search for ${suggestion}`, () => address.searchFor(suggestion)],
    search.strictness > 20 && ["Be less strict", () => address.go({ strictness: "20" })],
    chips.length > 1 && [`Remove “${last.label}”`, () => address.searchFor(searchbox.queryWith(last, ""))],
    ["Start again", address.goHome],
  ]);
}

function displayFault(error, search) {
  results = null;
  wasUnreachable = error.status === 0 || error.status === 423;
  topics.show([]);
  summary.show(null);
  grid.show(null);
  if (error.status === 400 || error.status === 404) {
    searchbox.giveBack(search.q);
    notice("That search cannot be read", error.message, [["Start again", () => byId("clear").click()]]);
  } else if (error.status === 423) notice("The library is in use", error.message);
  else notice("The search failed", error.message, [["Try again", () => load({})]]);
}

/** New photos come in by themselves, unless that would move what the user is busy with. */
async function watch() {
  const start = performance.now();
  if (!document.hidden) {
    const state = await get("state").catch(() => null);
    const isBehind = state && !isLoading && (results ? results.version !== state.version : wasUnreachable);
    if (isBehind && !viewer.shown()) {
      if (scrollY < innerHeight / 2 && !selection.isActive()) await reload();
      else byId("refresh").hidden = false;
    }
    await extras;
  }
  // Each commit voids the counts, and in a large library counting again all the time would hold up indexing.
  setTimeout(watch, Math.max(POLL_MS, REST_FACTOR * (performance.now() - start)));
}

byId("refresh").addEventListener("click", () => load({}));
byId("home").addEventListener("click", (event) => {
  if (isModified(event)) return;
  event.preventDefault();
  address.goHome();
});
// While a photo is open its neighbours stay as they are, so that one can go on marking.
addEventListener("taught", () => (viewer.shown() ? (wasTaught = true) : reload()));
address.listen({ arrived, leaving: () => address.remember(position()) });
if (matchMedia("(hover: hover)").matches) byId("query").focus();
setTimeout(watch, POLL_MS);
