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
  #isFinal;
  #timer = 0;
  #requests = 0;
  #isStopped = false;

  /**
   * @param {(last: T | undefined) => Promise<T>} fetchValue
   * @param {(value: T) => boolean} isFinal whether this value should stay until `refresh` is called
   */
  constructor(fetchValue, isFinal = () => false) {
    this.#isFinal = isFinal;
    this.#fetchValue = fetchValue;
    this.refresh();
  }

  get isAtRest() {
    return this.value !== undefined && this.#isFinal(this.value);
  }

  /** Fetches now, and then again and again until the value is final. */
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
    if (this.isAtRest) return;
    const pause = Math.max(PAUSE_MS, PAUSE_PER_MS_OF_WORK * (performance.now() - started));
    this.#timer = setTimeout(() => this.refresh(), pause);
  }

  stop() {
    this.#isStopped = true;
    clearTimeout(this.#timer);
  }
}
