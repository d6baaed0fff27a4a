// A page's sections, each with an address.

import { addressWith, chosen, go, wantsNewTab } from "nofluke/lib/address.js";
import { h } from "nofluke/lib/dom.js";

/** @typedef {{ id: string, name: string, content: Child }} Section `name` is for the menu */

/** @param {string} id */
function showSection(id) {
  const element = document.getElementById(`section-${id}`);
  element?.scrollIntoView();
  element?.focus({ preventScroll: true });
}

/**
 * @param {string} id
 * @param {Child} words
 * @param {AddressChanges} changes
 */
export function sectionLink(id, words, changes = {}) {
  const address = { ...changes, section: id };
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    if (wantsNewTab(event)) return;
    // The address changes before the page scrolls, so that Back returns to where the reader was.
    event.preventDefault();
    go(address);
    showSection(id);
  };
  return h("a", { href: addressWith(address), onclick }, words);
}

/**
 * The sections that have content, after a menu of them.
 * @param {Section[]} sections
 */
export function sectionsWithMenu(sections) {
  const filled = sections.filter(({ content }) => /** @type {unknown[]} */ ([content]).flat(9).some(Boolean));
  const links = filled.map(({ id, name }) => sectionLink(id, name));
  const showChosen = () => showSection(chosen("section"));
  return [
    h("nav.sections", { "aria-label": "Sections", created: showChosen }, links),
    filled.map(({ id, content }) => h("section", { key: id, id: `section-${id}`, tabindex: -1 }, content)),
  ];
}
