import { h } from "nofluke/lib/dom.js";

const MOST_MARKS = 200; // in one text
const CONTEXT = 50; // characters on each side of a match

/**
 * @param {string} text
 * @param {string} query
 */
export function holds(text, query) {
  return query !== "" && text.toLowerCase().includes(query.toLowerCase());
}

/**
 * JSON often spells a letter as an escape, and is drawn with the letter.
 * @param {string} text
 */
export function withoutEscapes(text) {
  return text.replace(/\\u([0-9a-fA-F]{4})/g, (_, code) => String.fromCharCode(Number.parseInt(code, 16)));
}

/**
 * Whether a text holds the query, as it was written or as it is drawn.
 * @param {string} text
 * @param {string} query
 */
export function holdsEitherWay(text, query) {
  return holds(text, query) || holds(withoutEscapes(text), query);
}

/** @param {string} query */
function patternFor(query) {
  return new RegExp(`(${query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")})`, "iu");
}

/**
 * The text, with each match marked.
 * @param {string} text
 * @param {string} query
 * @returns {Child}
 */
export function highlighted(text, query) {
  if (!query) return text;
  const parts = text.split(patternFor(query)); // the matches are at the odd places
  const marked = parts.slice(0, 2 * MOST_MARKS).map((part, place) => (place % 2 ? h("mark", part) : part));
  return [marked, parts.slice(2 * MOST_MARKS).join("")];
}

/**
 * The first match, with a little of the text around it.
 * @param {string} written
 * @param {string} query
 */
export function aroundMatch(written, query) {
  const text = holds(written, query) ? written : withoutEscapes(written);
  const at = text.search(patternFor(query));
  const start = Math.max(0, at - CONTEXT);
  const end = at + query.length + CONTEXT;
  return [start > 0 && "…", highlighted(text.slice(start, end), query), end < text.length && "…"];
}
