import { adjust, chosen } from "nofluke/lib/address.js";
import { h } from "nofluke/lib/dom.js";

const PAUSE_MS = 150; // after the last key
const LONGEST_QUERY = 200;

let timer = 0;

/**
 * A box whose text is the value `q` of the address.
 * @param {string} placeholder
 * @param {() => void} onEnter
 */
export function searchBox(placeholder, onEnter = () => {}) {
  /** @param {HTMLInputElement} box */
  const search = (box) => {
    clearTimeout(timer);
    if (box.isConnected) adjust({ q: box.value, page: null, skip: null });
  };
  return h("input", {
    type: "search",
    "aria-label": "Search",
    placeholder,
    maxlength: LONGEST_QUERY,
    // The address follows the typing. Only when it changes otherwise, as on Back, does the box follow it.
    drawn: (box) => {
      if (box.dataset.query === chosen("q")) return;
      box.dataset.query = chosen("q");
      if (box.value !== chosen("q")) box.value = chosen("q");
    },
    oninput: ({ target }) => {
      clearTimeout(timer);
      timer = setTimeout(() => search(target), PAUSE_MS);
    },
    onkeydown: (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      search(event.target);
      onEnter();
    },
  });
}
