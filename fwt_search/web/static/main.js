// Keeps the page in step with its URL and with the library.

import * as address from "./address.js";
import { get, onlyLatest } from "./api.js";
import { byId, element, isModified, isTyping, openDialog, withCode } from "./dom.js";
import * as grid from "./grid.js";
import { showHelp } from "./help.js";
import { clearNotice, clearToast, notice, toast } from "./notices.js";
import { mend } from "./pictures.js";
import { Results } from "./results.js";
import * as searchbox from "./searchbox.js";
import * as selection from "./selection.js";
import * as status from "./status.js";
import * as summary from "./summary.js";
import { showTaught } from "./taught.js";
import * as topics from "./topics.js";
import * as viewer from "./viewer.js";
import * as years from "./years.js";

const POLL_MS = 2000;
const PATIENCE_MS = 1200;
const TOPICS_MS = 250;
const REST_FACTOR = 4;
const STRICTNESS_STEP = 10;
const HEADING_ROOM = 36;
const nextSignal = onlyLatest();
let results = null;
let state = null;
let extras = null;
let asked = "";
let isLoading = false;
let wasTaught = false;
let wasUnreachable = false;

async function arrived() {
  const { photo } = address.current();
  const left = photo ? "" : viewer.shown();
  if (left) viewer.close();
  if (asked !== JSON.stringify(address.search())) {
    await load(address.keptPosition(), { photo });
    if (isLoading) return; // A later search has taken over.
  } else if (left) {
    grid.show(results);
    grid.focusOn(left);
    if (wasTaught) await reload();
  }
  const wanted = address.current().photo;
  if (wanted && wanted !== viewer.shown()) viewer.open(wanted, results);
}

/** The same search again, with no sign of loading and no jump. */
const reload = () => load(grid.position(), { isRefresh: true });

/** `photo` is one that has to be among those fetched, since it is about to be opened. */
async function load(position = {}, { isRefresh = false, photo = "" } = {}) {
  const [search, signal] = [address.search(), nextSignal()];
  asked = JSON.stringify(search);
  [isLoading, wasTaught, wasUnreachable] = [true, false, false];
  document.body.classList.toggle("loading", !isRefresh);
  const endWaiting = isRefresh ? null : explainWaiting();
  const themes = search.q ? null : get("topics", {}, signal).then(showTopics, () => {});
  try {
    const found = await Results.find(search, photo ? { id: photo } : position, signal);
    // Topics go above the grid, so they are worth a short wait: coming later, they would push it down.
    if (themes) await Promise.race([themes, new Promise((resolve) => setTimeout(resolve, TOPICS_MS))]);
    else topics.show([]);
    signal.throwIfAborted();
    display(found, isRefresh ? grid.position() : position, isRefresh);
    extras = Promise.all([themes, summary.showCounts(found, signal).catch((error) => signal.aborted || report(error))]);
  } catch (error) {
    if (signal.aborted) return;
    if (isRefresh && isPassing(error)) report(error);
    else displayFault(error, search);
  } finally {
    endWaiting?.();
  }
  isLoading = false;
  byId("refresh").hidden = true;
  document.body.classList.remove("loading");
}

const isPassing = (error) => error.status === 0 || error.status === 423;

function report(error) {
  if (isPassing(error)) wasUnreachable = true;
  else toast(error.message);
}

function showTopics(found) {
  const position = grid.position();
  topics.show(found);
  if (!isLoading) grid.show(results, position);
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

function display(found, position, isRefresh) {
  results = found;
  results.onGrowth = () => results === found && grid.show(found);
  const labels = found.chips.map((chip) => chip.signed);
  document.title = labels.length ? `${labels.join(", ")} – Photos` : "Photos";
  searchbox.showChips(found.chips, { isFruitless: !found.total });
  selection.follow(found);
  summary.show(found, isRefresh);
  if (found.total) clearNotice();
  else if (found.search.q) explainNothing(found);
  else explainEmptyLibrary();
  grid.show(found, found.offset && !("place" in position) ? { place: found.offset + found.origin } : position);
}

function explainEmptyLibrary() {
  if (state?.indexing) return notice("Your photos are on their way", status.progressOf(state.indexing));
  const command = element("code.command", {}, state?.index_command ?? "fwt-search index FOLDER");
  const rest = "Your photos will appear here as it works. It never changes them.";
  notice("No photos yet", ["In a terminal, run this with the folder that holds your photos:", command, rest]);
}

function explainNothing({ search, chips, suggestion, has_threshold }) {
  const last = chips.at(-1);
  const looser = String(Math.max(search.strictness - STRICTNESS_STEP, 20));
  notice("No photo matches", "Type another search, or change this one.", [
    suggestion && [`Search for ${suggestion}`, () => address.searchFor(suggestion)],
    has_threshold && search.strictness > 20 && ["Be less strict", () => address.go({ strictness: looser })],
    chips.length > 1 && [`Remove “${last.signed}”`, () => address.searchFor(searchbox.queryWith(last, ""))],
    ["Start again", address.goHome],
  ]);
}

function displayFault(error, search) {
  results = null;
  wasUnreachable = isPassing(error);
  topics.show([]);
  summary.show(null);
  const message = withCode(error.message);
  if (error.status === 400 || error.status === 404) {
    searchbox.giveBack(search.q);
    notice("That search cannot be read", message, [["Start again", () => byId("clear").click()], ["Help", showHelp]]);
  } else if (error.status === 423) notice("The library is in use", message);
  else notice("The search failed", message, [["Try again", () => load()]]);
  grid.show(null, {});
}

/** New photos come in by themselves, unless that would move what the user is busy with. */
async function watch() {
  const start = performance.now();
  if (!document.hidden) {
    await get("state").then(catchUp, (error) => status.trouble("server", error.message));
    await extras;
  }
  // Each commit voids the counts, and in a large library counting again all the time would hold up indexing.
  setTimeout(watch, Math.max(POLL_MS, REST_FACTOR * (performance.now() - start)));
}

async function catchUp(latest) {
  state = latest;
  const isEmpty = results && !results.total && !results.search.q;
  status.trouble("server");
  status.indexing(isEmpty ? null : state.indexing);
  selection.belongTo(state.library);
  viewer.mend();
  mend();
  if (isEmpty) explainEmptyLibrary();
  if (isLoading || viewer.shown()) return;
  if (wasUnreachable) await (results ? reload() : load(address.keptPosition()));
  else if (results && results.version !== state.version) {
    if (scrollY < innerHeight / 2 && !selection.isActive()) await reload();
    else byId("refresh").hidden = false;
  }
}

const jumpTo = (place) => load(place ? { place, top: HEADING_ROOM } : {});

years.onJump(jumpTo);
searchbox.onLeaveDown(grid.enter);
byId("skip").addEventListener("click", grid.enter);
byId("show-help").addEventListener("click", showHelp);
byId("show-taught").addEventListener("click", showTaught);
byId("refresh").addEventListener("click", () => load());
byId("home").addEventListener("click", (event) => {
  if (isModified(event)) return;
  event.preventDefault();
  if (location.search) address.goHome();
  else jumpTo(0);
});
addEventListener("keydown", (event) => {
  if (isTyping(event) || openDialog()) return;
  if (event.key === "?") showHelp();
  else if (event.key === "Home" && results?.offset) jumpTo(0); // The top of the page is not the first photo.
  else return;
  event.preventDefault();
});
// While a photo is open its neighbours stay as they are, so that one can go on marking.
addEventListener("taught", () => (viewer.shown() ? (wasTaught = true) : reload()));
address.listen({ arrived, position: () => results && !isLoading && grid.position() });
if (matchMedia("(hover: hover)").matches) byId("query").focus({ preventScroll: true });
watch();
