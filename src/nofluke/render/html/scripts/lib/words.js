// The only formats that scripts write. Counts change with the reader's filters, and times with their zone.
// Every other figure and sentence arrives written.

/** @param {number} number */
export function digits(number) {
  return number.toLocaleString("en");
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${digits(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {string | number} moment in ISO 8601, or in milliseconds */
export function dateAndTime(moment) {
  return new Date(moment).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });
}

/** @param {number} moment in milliseconds */
export function exactTime(moment) {
  return new Date(moment).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });
}

/**
 * How many of some trials' letters are this one.
 * @param {string} letters
 * @param {string} letter
 */
export function countOf(letters, letter) {
  return letters.split(letter).length - 1;
}
