// Draws JSON indented, with folds. It works on the text's own tokens, since parsing would round long numbers,
// reorder keys and drop repeated ones.

import { h } from "nofluke/lib/dom.js";
import { counted } from "nofluke/lib/words.js";
import { highlighted, holds } from "nofluke/parts/highlight.js";

const TOKEN = /"(?:[^"\\]|\\.)*"|[{}[\]:]|[^\s{}[\],:"]+/g;
const MOST_OPEN_LINES = 25; // an inner object or array with more starts folded
const INDENT = "  ";

/** @typedef {{ key: string, text: string, items?: JsonValue[], lines: number }} JsonValue */

/**
 * A string without the escapes that hide its letters, such as those of Chinese. Other tokens stay.
 * @param {string} token
 */
function readable(token) {
  return token.startsWith('"') ? JSON.stringify(JSON.parse(token)) : token;
}

/**
 * Takes one value, with its key if it has one, from the end of the reversed tokens.
 * @param {string[]} tokens
 * @returns {JsonValue}
 */
function takeValue(tokens) {
  const take = () => readable(tokens.pop() ?? "");
  let key = "";
  let text = take();
  if (tokens.at(-1) === ":") {
    tokens.pop();
    key = `${text}: `;
    text = take();
  }
  if (text !== "{" && text !== "[") return { key, text, lines: 1 };

  const items = [];
  while (tokens.length > 0 && tokens.at(-1) !== "}" && tokens.at(-1) !== "]") items.push(takeValue(tokens));
  text += take();
  if (items.length === 0) return { key, text, lines: 1 };
  return { key, text, items, lines: items.reduce((sum, item) => sum + item.lines, 2) };
}

/**
 * @param {JsonValue} value
 * @param {string} query
 * @returns {boolean}
 */
function hasMatch({ key, text, items = [] }, query) {
  return holds(key, query) || holds(text, query) || items.some((item) => hasMatch(item, query));
}

/**
 * @param {JsonValue} value
 * @param {string} query
 * @param {string} indent
 * @param {string} comma
 * @returns {Child}
 */
function valueLines(value, query, indent, comma) {
  const { key, text, items, lines } = value;
  const start = [indent, key && h("span.json-key", highlighted(key, query))];
  if (!items) return h("div", start, highlighted(text, query), comma);

  const [opening, closing] = text;
  const size = counted(items.length, opening === "{" ? "field" : "item");
  const open = indent === "" || lines <= MOST_OPEN_LINES || hasMatch(value, query);
  return h(
    "details",
    { open },
    h("summary", start, opening, h("span.json-folded", ` ${size} ${closing}${comma}`)),
    items.map((item, place) => valueLines(item, query, indent + INDENT, place + 1 < items.length ? "," : "")),
    h("div", indent, closing, comma),
  );
}

/**
 * Null if the query matches the text only as it was written, across its tokens.
 * @param {string} text a valid object or array
 * @param {string} query
 */
export function jsonTree(text, query) {
  const value = takeValue([...(text.match(TOKEN) ?? [])].reverse());
  if (holds(text, query) && !hasMatch(value, query)) return null;
  return h(".json", valueLines(value, query, "", ""));
}
