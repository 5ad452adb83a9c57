// Taking photos away: their originals, their paths or their writing.

import { faultOf, post } from "./api.js";
import { counted, element } from "./dom.js";
import { toast } from "./notices.js";
import { showSheet } from "./sheet.js";

const filesOf = (ids) => post("files", { photos: ids }).catch((error) => toast(error.message));

/** One photo comes as its file, and several as a zip. */
export async function download(ids) {
  if (ids.length === 1) {
    const url = `api/original?${new URLSearchParams({ photo: ids[0] })}`;
    const fault = await faultOf(url);
    return fault ? toast(fault.message) : save(url);
  }
  const files = await filesOf(ids);
  if (!files) return;
  const lacking = ids.length - files.available;
  if (!files.available) return toast("None of these photos has a file that can be reached. Is their drive connected?");
  toast(`Downloading ${counted(files.available, "photo")}.${lacking ? ` The zip names the ${lacking} whose files are missing.` : ""}`);
  save(files.zip);
}

const save = (href) => element("a", { href, download: "" }).click();

export async function copyPaths(ids) {
  const paths = (await filesOf(ids))?.paths;
  if (!paths) return;
  if (!paths.length) return toast("Photos that were added without a file have no path.");
  await copyText(paths.join("\n"), counted(paths.length, "path"));
}

export async function copyText(value, what) {
  try {
    await navigator.clipboard.writeText(value);
    toast(`Copied ${what}.`);
  } catch {
    // Browsers give no clipboard to a page that comes over plain HTTP from another machine.
    const text = element("textarea", { value, readOnly: true, rows: 10, ariaLabel: "Text to copy" });
    showSheet(`Copy ${what}`, text);
    text.focus();
    text.select();
  }
}
