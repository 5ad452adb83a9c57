// Building the page. Strings only ever become text nodes, so no caption or file name can become markup.

export const byId = (id) => document.getElementById(id);

/** `tag` may carry classes, as in "button.round". Children that are false, null or empty are left out.
    The focus passes from an element to the one with the same `key` that replaces it. */
export function element(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const { key, ...others } = properties;
  const made = Object.assign(document.createElement(name), others);
  if (key) made.dataset.key = key;
  made.classList.add(...classes);
  return fill(made, ...children);
}

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(2).filter(Boolean));
  return parent;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.classList.add("icon");
  use.setAttribute("href", `#i-${name}`);
  return fill(svg, use);
}

export function iconButton(classes, name, label, onclick = null) {
  return element(`button.${classes}`, { type: "button", title: label, ariaLabel: label, key: label, onclick }, icon(name));
}

export const isTyping = (event) => event.target.matches("input:not([type=range]), select, textarea");
export const isModified = (event) => event.ctrlKey || event.metaKey || event.altKey;

/** The dialog that makes the rest of the page inert, if any. */
export const openDialog = () => [...document.querySelectorAll("dialog[open]")].at(-1);

/** A message from the server, with what it has between backticks as code. */
export const withCode = (text) => text.split("`").map((part, place) => (place % 2 ? element("code", {}, part) : part));

export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (probability) => `${Math.round(probability * 100)}%`;

/** `0:07` or `1:02:03` */
export function clock(seconds) {
  const [minutes, two] = [Math.floor(seconds / 60), (number) => String(Math.floor(number % 60)).padStart(2, "0")];
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes)}`}:${two(seconds)}`;
}
