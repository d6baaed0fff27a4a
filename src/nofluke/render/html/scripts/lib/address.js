// The page's address holds all that its reader has chosen, as `#PAGE?name=value`, so Back and sharing work.

import { redraw } from "nofluke/lib/screen.js";

export function currentAddress() {
  const [page, ...query] = location.hash.slice(1).split("?");
  return { page, values: new URLSearchParams(query.join("?")) };
}

/**
 * One value of the address, or "".
 * @param {string} name
 */
export function chosen(name) {
  return currentAddress().values.get(name) ?? "";
}

/**
 * The address of another page.
 * @param {string} page
 * @param {AddressChanges} changes
 */
export function addressOf(page, changes = {}, values = new URLSearchParams()) {
  for (const [name, value] of Object.entries(changes)) {
    if (value === null || value === undefined || value === "") values.delete(name);
    else values.set(name, String(value));
  }
  return `#${page}?${values}`;
}

/**
 * The address of this page, with some values changed.
 * @param {AddressChanges} changes
 */
export function addressWith(changes) {
  const { page, values } = currentAddress();
  return addressOf(page, changes, values);
}

/** @param {MouseEvent} click on a link */
export function wantsNewTab({ ctrlKey, metaKey, shiftKey }) {
  return ctrlKey || metaKey || shiftKey;
}

/**
 * Changes the address as a link would, so Back returns to the one before.
 * @param {AddressChanges} changes
 */
export function go(changes) {
  location.hash = addressWith(changes);
  redraw();
}

/**
 * Changes the address in place, for a step that is too small for Back to retrace.
 * @param {AddressChanges} changes
 */
export function adjust(changes) {
  history.replaceState(null, "", addressWith(changes));
  redraw();
}
