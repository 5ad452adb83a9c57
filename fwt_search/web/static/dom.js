// Building the page. Strings only ever become text nodes, so no caption or file name can become markup.

export const byId = (id) => document.getElementById(id);

/** `tag` may carry classes, as in "button.round". Children that are false, null or empty are left out. */
export function element(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = Object.assign(document.createElement(name), properties);
  made.classList.add(...classes);
  return fill(made, ...children);
}

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat().filter(Boolean));
  return parent;
}

export function icon(name) {
  const [svg, use] = ["svg", "use"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.classList.add("icon");
  use.setAttribute("href", `#i-${name}`);
  return fill(svg, use);
}

export function iconButton(classes, name, label, onclick) {
  return element(`button.${classes}`, { type: "button", title: label, ariaLabel: label, onclick }, icon(name));
}

export const isTyping = (event) => event.target.matches("input:not([type=range])");
export const isModified = (event) => event.ctrlKey || event.metaKey || event.altKey;

/** A term as it is shown. */
export const signed = ({ label, excluded, photo }) => (excluded ? `${photo ? "not" : "no"} ${label}` : label);
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (probability) => `${Math.round(probability * 100)}%`;
