// Images that say when they cannot be had, and come back when they can.

import { faultOf, imageUrl } from "./api.js";
import { element } from "./dom.js";
import { trouble } from "./status.js";

const failed = new Set();
let turn = 0;
let isSaid = false;

/** `onFault` is called with whether it has failed, each time that this changes. */
export function mendable(properties, onFault = () => {}) {
  const image = element("img", { alt: "", draggable: false, ...properties });
  image.addEventListener("error", () => {
    if (failed.has(image)) return;
    failed.add(image);
    image.classList.add("failed");
    onFault(true);
    if (failed.size === 1) mend();
  });
  image.addEventListener("load", () => {
    if (!failed.delete(image)) return;
    image.classList.remove("failed");
    onFault(false);
    if (!failed.size) mend();
  });
  return image;
}

export const thumbnail = (photo, properties, onFault) => mendable({ ...properties, src: imageUrl(photo) }, onFault);

/** Ask for one of those that failed, a different one each time. If it is back, try them all again. */
export async function mend() {
  for (const image of failed) if (!image.isConnected) failed.delete(image);
  const images = [...failed];
  const fault = images.length ? await faultOf(images[turn++ % images.length].src) : null;
  if (fault?.status === 0) return trouble("server", fault.message);
  if (fault && isSaid) return;
  isSaid = Boolean(fault) && failed.size > 0;
  trouble("pictures", isSaid ? `Some pictures cannot be shown. ${fault.message}` : "");
  if (!fault) for (const image of images) image.setAttribute("src", image.getAttribute("src"));
}
