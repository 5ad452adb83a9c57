// A list of years that jumps through photos in order of date, and says which year is in view.

import { byId, element, fill } from "./dom.js";

const select = byId("years");
const FROM_PHOTOS = 60;
let inView = null;
let listener;

export const onJump = (handler) => (listener = handler);

/** `years` are the newest first. Each option's value is the place of its first photo. */
export function show(results, years) {
  const undated = results.total - years.reduce((sum, { count }) => sum + count, 0);
  const runs = [...(results.sort === "oldest" ? years.toReversed() : years), { year: "Undated", count: undated }];
  let place = 0;
  const options = runs
    .filter(({ count }) => count > 0)
    .map(({ year, count }) => element("option", { value: (place += count) - count }, String(year)));
  fill(select, options).hidden = results.sort === "score" || results.total < FROM_PHOTOS || options.length < 2;
  follow(inView);
}

export const hide = () => (select.hidden = true);

export function follow(photo) {
  inView = photo;
  const year = photo?.taken ? String(Number(photo.taken.slice(0, 4))) : "Undated";
  const option = [...select.options].find((one) => one.text === year);
  // A year may start in mid-row, or too near the end to reach the top. Arrow keys must get past it all the same.
  if (option && !option.selected && !select.matches(":focus")) option.selected = true;
}

select.addEventListener("change", () => listener(Number(select.value)));
for (const name of ["wheel", "touchmove"]) addEventListener(name, () => select.blur(), { passive: true });
