// Draws the whole page again whenever anything has changed.

import { patch } from "nofluke/lib/dom.js";

let draw = () => {};
let isDue = false;

/**
 * Starts drawing. The page's plain text stays until that works, and comes back if it ever fails.
 * @param {() => Child} component
 */
export function mount(component) {
  const root = /** @type {HTMLElement} */ (document.getElementById("page"));
  const plainText = /** @type {HTMLElement} */ (document.getElementById("plain"));
  draw = () => {
    try {
      root.hidden = false;
      patch(root, component());
      plainText.remove();
    } catch (error) {
      root.hidden = true;
      root.querySelector("dialog")?.close();
      document.body.append(plainText);
      throw error;
    }
  };
  addEventListener("hashchange", redraw);
  draw();
}

/** Asks for a draw. Several changes at one moment share one. */
export function redraw() {
  if (isDue) return;
  isDue = true;
  queueMicrotask(() => {
    isDue = false;
    draw();
  });
}
