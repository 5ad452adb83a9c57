// The hits of one search, fetched a page at a time.

import { get } from "./api.js";
import { toast } from "./notices.js";

const PAGE = 120;
const LARGEST_PAGE = 2000;
const RETRY_MS = 5000;

export class Results {
  #offset;
  #pending = null;

  static async find(search, atLeast, signal) {
    const limit = Math.min(Math.max(atLeast, PAGE), LARGEST_PAGE);
    return new Results(search, await get("search", { ...search, limit }, signal));
  }

  constructor(search, answer) {
    Object.assign(this, answer, { search, onGrowth: () => {} });
    this.#offset = answer.photos.length;
  }

  async more() {
    if (this.#offset < this.total) await (this.#pending ??= this.#nextPage());
  }

  async #nextPage() {
    try {
      const { photos } = await get("search", { ...this.search, offset: this.#offset, limit: PAGE });
      // Indexing may have moved a photo from one page to the next.
      const known = new Set(this.photos.map((photo) => photo.id));
      this.photos.push(...photos.filter((photo) => !known.has(photo.id)));
      this.#offset += PAGE;
      this.#pending = null;
      this.onGrowth();
    } catch (error) {
      toast(error.message);
      setTimeout(() => (this.#pending = null), RETRY_MS);
    }
  }
}
