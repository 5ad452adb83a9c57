// A stretch of the hits of one search. It may start anywhere, and grows at both ends a page at a time.

import { get } from "./api.js";

const PAGE = 120;
const RETRY_MS = 2000;

export class Results {
  #end;
  #pending = {};

  /** Around the photo with this id, or else this place among the hits. */
  static async find(search, { id, place = 0 }, signal) {
    const limit = id || place ? 2 * PAGE : PAGE;
    const where = id ? { around: id, offset: place } : { offset: Math.max(place - limit / 3, 0) };
    const results = new Results(search, await get("search", { ...search, ...where, limit }, signal));
    if (results.offset) results.origin = results.indexOf({ id, place });
    return results;
  }

  constructor(search, answer) {
    Object.assign(this, answer, { search, origin: 0, onGrowth: () => {} });
    this.#end = this.offset + this.photos.length;
  }

  /** In `photos`. If the photo has gone, that of whichever has taken its place. */
  indexOf({ id, place = 0 }) {
    const index = this.photos.findIndex((photo) => photo.id === id);
    return index >= 0 ? index : Math.min(Math.max(place - this.offset, 0), this.photos.length - 1);
  }

  /** Whether there are hits before (-1) or after (1) those that are here. */
  hasMore(direction) {
    return direction < 0 ? this.offset > 0 : this.#end < this.total;
  }

  async more(direction) {
    if (this.hasMore(direction)) await (this.#pending[direction] ??= this.#grow(direction));
  }

  async #grow(direction) {
    const offset = direction < 0 ? Math.max(this.offset - PAGE, 0) : this.#end;
    try {
      const { photos } = await get("search", { ...this.search, offset, limit: direction < 0 ? this.offset - offset : PAGE });
      // Indexing may have moved a photo from one page to the next.
      const known = new Set(this.photos.map((photo) => photo.id));
      const fresh = photos.filter((photo) => !known.has(photo.id));
      this.photos = direction < 0 ? [...fresh, ...this.photos] : [...this.photos, ...fresh];
      if (direction < 0) [this.offset, this.origin] = [offset, this.origin + fresh.length];
      else this.#end += PAGE;
    } catch {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS)); // The status line says what is wrong.
    }
    this.#pending[direction] = null;
    this.onGrowth();
  }

  async allIds() {
    const ids = [];
    for (let offset = 0; offset < this.total; offset += 2000) {
      ids.push(...(await get("search", { ...this.search, offset, limit: 2000 })).photos.map((photo) => photo.id));
    }
    return ids;
  }
}
