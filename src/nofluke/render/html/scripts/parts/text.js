// Draws a text from a trial: as JSON, as Markdown or as it is, with the raw text a click away.

import { h } from "nofluke/lib/dom.js";
import { redraw } from "nofluke/lib/screen.js";
import { counted } from "nofluke/lib/words.js";
import { highlighted, holds } from "nofluke/parts/highlight.js";
import { jsonTree } from "nofluke/parts/json.js";

// An output's heading must not join those of the page.
/** @type {Record<string, string>} */
const SELECTORS = { heading: "p.markdown-heading", aside: "span.muted" };

/** @type {WeakSet<View.RichText>} */
const shownRaw = new WeakSet();

/**
 * @param {View.MarkdownElement | string} element
 * @param {string} query
 * @returns {Child}
 */
function markdownElement(element, query) {
  if (typeof element === "string") return highlighted(element, query);
  const children = element.children.map((child) => markdownElement(child, query));
  return h(SELECTORS[element.tag] ?? element.tag, { start: element.start }, children);
}

/**
 * @param {View.MarkdownElement | string} element
 * @param {string} query
 * @returns {boolean}
 */
function hasMatch(element, query) {
  if (typeof element === "string") return holds(element, query);
  return element.children.some((child) => hasMatch(child, query));
}

/**
 * Null where the raw text is the only form, or the only one in which the match can be marked.
 * @param {View.RichText} text
 * @param {string} query
 */
function formatted({ raw, is_json, markdown }, query) {
  if (is_json) return jsonTree(raw, query);
  if (!markdown) return null;
  if (holds(raw, query) && !markdown.some((element) => hasMatch(element, query))) return null;
  return h(
    ".markdown",
    markdown.map((element) => markdownElement(element, query)),
  );
}

/** @param {View.RichText} text */
function rawButton(text) {
  const onclick = () => {
    if (!shownRaw.delete(text)) shownRaw.add(text);
    redraw();
  };
  return h("button.small.raw", { type: "button", "aria-pressed": `${shownRaw.has(text)}`, onclick }, "Raw");
}

/** @param {View.RichText} text */
export function richText(text, query = "") {
  const drawn = formatted(text, query);
  const raw = text.raw === "" ? h("span.muted", "(empty)") : highlighted(text.raw, query);
  return h(
    ".text",
    drawn && rawButton(text),
    drawn && !shownRaw.has(text)
      ? drawn
      : h(drawn || text.is_json ? "pre" : "p.verbatim", { dir: "auto" }, raw),
    text.more_characters ? h("p.muted", `… and ${counted(text.more_characters, "more character")}`) : null,
  );
}

/**
 * A text in a box, under its title.
 * @param {string} title
 * @param {View.RichText | undefined | null} text
 */
export function titledText(title, text, query = "") {
  return text && h(".titled", h("h3", title), h(".box", richText(text, query)));
}

/**
 * Two texts side by side, each under its title, with the parts that differ marked.
 * @param {string} firstTitle
 * @param {string} secondTitle
 * @param {View.Difference} difference
 */
export function markedPair(firstTitle, secondTitle, { expected, actual }, heading = "h5") {
  /** @type {(title: string, pieces: View.Piece[], tag: "del" | "ins") => Child} */
  const side = (title, pieces, tag) => {
    const text = pieces.map((piece) => (piece.differs ? h(tag, piece.text) : piece.text));
    const content = pieces.length > 0 ? text : h("span.muted", "(empty)");
    return h(".titled", h(heading, title), h(".box", h("pre", { dir: "auto" }, content)));
  };
  return h(".pair", side(firstTitle, expected, "del"), side(secondTitle, actual, "ins"));
}

/** @param {View.Screenshot} screenshot */
export function screenshot({ png, description }) {
  return h("img", { src: `data:image/png;base64,${png}`, alt: description });
}
