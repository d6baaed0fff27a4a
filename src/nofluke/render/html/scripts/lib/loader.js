import { redraw } from "nofluke/lib/screen.js";

const RETRY_AFTER_MS = 3000;

/**
 * Lets a component use something that must first be fetched: it asks on every draw, and the page is drawn
 * again when the answer arrives.
 * @template T
 */
export class Loader {
  /** @param {(key: string) => Promise<T>} fetchValue */
  constructor(fetchValue) {
    this.fetchValue = fetchValue;
    /** @type {Map<string, Loaded<T> & { version: string, isFetching: boolean, failedAt?: number }>} */
    this.entries = new Map();
  }

  /**
   * @param {string} key
   * @param {string} version a new one is fetched again, and the old value serves until then
   * @returns {Loaded<T>}
   */
  get(key, version = "") {
    const known = this.entries.get(key);
    const mayRetry = known?.failedAt !== undefined && Date.now() - known.failedAt > RETRY_AFTER_MS;
    // One request at a time, lest a live run's searches pile up. Its answer brings another draw.
    if (known?.isFetching || (known?.version === version && !mayRetry)) return known;

    const entry = {
      ...known,
      version,
      isFetching: true,
      failedAt: /** @type {number | undefined} */ (undefined),
    };
    this.entries.set(key, entry);
    this.fetchValue(key)
      .then((value) => Object.assign(entry, { value, error: undefined }))
      .catch((error) => Object.assign(entry, { error: error.message, failedAt: Date.now() }))
      .then(() => {
        entry.isFetching = false;
        redraw();
      });
    return entry;
  }
}
