// Telling the library what is in photos, and what is not.

import { post } from "./api.js";
import { counted } from "./dom.js";
import { toast } from "./notices.js";

const SIDES = { true: "photos", false: "not_photos", null: "undecided" };

/** `verdict` is true, false, or null to take one back. Resolves to whether it was stored, and tells the user. */
export async function teach(word, ids, verdict) {
  const where = ids.length > 1 ? counted(ids.length, "photo") : "this photo";
  const done = verdict === null ? "Taken back" : `Learned that “${word}” is ${verdict ? "" : "not "}in ${where}`;
  return send({ word, [SIDES[verdict]]: ids }, done, true);
}

export async function forget(word) {
  try {
    await post("forget", { word });
  } catch (error) {
    return toast(error.message);
  }
  toast(`Forgot what you taught about “${word}”.`);
  dispatchEvent(new Event("taught"));
}

async function send(lesson, done, offersUndo) {
  toast(`Learning “${lesson.word}”…`);
  try {
    const { matches, notes, undo } = await post("teach", lesson);
    const remarks = notes.map((note) => ` ${note[0].toUpperCase()}${note.slice(1)}.`).join("");
    const action = offersUndo && ["Undo", () => send(undo, "Undone", false)];
    toast(`${done}. It now matches ${counted(matches, "photo")}.${remarks}`, action);
  } catch (error) {
    toast(error.message);
    return false;
  }
  dispatchEvent(new Event("taught"));
  return true;
}
