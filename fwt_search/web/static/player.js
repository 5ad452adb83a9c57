// A video that plays from its moment, or says why it cannot.

import { faultOf } from "./api.js";
import { element, withCode } from "./dom.js";
import { download } from "./taking.js";

// Times are rounded to milliseconds, and a little too early is the shot before.
const INTO_FRAME = 0.002;

/** `onFault` is given a note to show with the pictures that stand in for it. */
export function player(photo, onFault) {
  const url = `api/video?${new URLSearchParams({ photo: photo.id })}`;
  const node = element("video", { controls: true, playsInline: true, ariaLabel: photo.name, src: url });
  let isStopped = false;

  function seek(time) {
    node.currentTime = time + INTO_FRAME;
    // Without a click before, as after a reload, a browser plays only in silence.
    node.play().catch((error) => error.name === "NotAllowedError" && ((node.muted = true), node.play().catch(() => {})));
  }

  async function fail() {
    const fault = await faultOf(url);
    const offer = element("button.link", { onclick: () => download([photo.id]) }, "Download the video");
    const words = fault ? withCode(fault.message) : ["This browser cannot play it, so these are its frames. ", offer];
    if (!isStopped) onFault(element("p.fault.unplayable", {}, words));
  }

  /** A video that has left the page would go on loading. */
  function stop() {
    isStopped = true;
    node.removeAttribute("src");
    node.load();
  }

  node.addEventListener("error", fail);
  // A browser that lacks the codec may play the sound alone.
  node.addEventListener("loadedmetadata", () => node.videoWidth || fail());
  seek(photo.time);
  return { node, seek, stop };
}
