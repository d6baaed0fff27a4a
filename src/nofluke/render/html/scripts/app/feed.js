// Keeps one page's data up to date.

import { redraw } from "nofluke/lib/screen.js";

const PAUSE_MS = 2000;
const PAUSE_PER_MS_OF_WORK = 4; // so that watching a large run does not slow it

/** @template T */
export class Feed {
  /** @type {T | undefined} */
  value;
  /** @type {string | undefined} */
  error;
  updated = Date.now();

  #fetchValue;
  #once;
  #timer = 0;
  #requests = 0;
  #isStopped = false;

  /**
   * @param {(last: T | undefined) => Promise<T>} fetchValue
   * @param {{ once?: boolean }} options
   */
  constructor(fetchValue, { once = false } = {}) {
    this.#once = once;
    this.#fetchValue = fetchValue;
    this.refresh();
  }

  /** Fetches now, and then again and again unless `once` was asked for. */
  async refresh() {
    clearTimeout(this.#timer);
    this.#requests += 1;
    const request = this.#requests;
    const started = performance.now();
    const outcome = await this.#fetchValue(this.value).then(
      (value) => ({ value, error: undefined, updated: Date.now() }),
      (error) => ({ error: error.message }),
    );
    if (this.#isStopped || request !== this.#requests) return;
    Object.assign(this, outcome);
    redraw();
    if (this.#once) return;
    const pause = Math.max(PAUSE_MS, PAUSE_PER_MS_OF_WORK * (performance.now() - started));
    this.#timer = setTimeout(() => this.refresh(), pause);
  }

  stop() {
    this.#isStopped = true;
    clearTimeout(this.#timer);
  }
}
