// Small components that every page uses.

import { h } from "nofluke/lib/dom.js";
import { redraw } from "nofluke/lib/screen.js";

/**
 * @param {View.Badge} status
 * @param {string} words
 */
export function badge({ tone, sign, words: usualWords }, words = usualWords) {
  return h(`span.badge.${tone}`, h("span", { "aria-hidden": "true" }, sign), words);
}

/**
 * One of our own sentences, with whatever is between backticks set as code.
 * @param {string} text
 */
export function withCode(text) {
  return text.split(/`([^`]+)`/).map((part, position) => (position % 2 ? h("code", part) : part));
}

/** @param {string[]} lines */
export function bullets(lines) {
  return (
    lines.length > 0 &&
    h(
      "ul.lines",
      lines.map((line) => h("li", withCode(line))),
    )
  );
}

/** @param {string | undefined} text */
export function notice(text) {
  return text && h("p.notice", withCode(text));
}

/** @param {string | undefined} text */
export function muted(text) {
  return text && h("p.muted", withCode(text));
}

/** @param {{ label: string, text: Child }[]} facts */
export function factList(facts, style = "facts") {
  return h(
    `dl.${style}`,
    facts.map(({ label, text }) => h("div", h("dt", label), h("dd", text))),
  );
}

/**
 * A table whose rows are headed by their first cell. On a phone, each row becomes a block.
 * @param {string} label
 * @param {string[]} head
 * @param {Child[][]} rows
 * @param {string[]} keys of the rows, where new ones may come in above
 */
export function table(label, head, rows, keys = []) {
  /** @type {(cells: Child[], position: number) => Child} */
  const row = ([first, ...others], position) =>
    h(
      "tr",
      { key: keys[position] },
      h("th", { scope: "row" }, first),
      others.map((cell, column) => h("td", { "data-label": head[column + 1] }, cell)),
    );
  const headings = head.map((name) => h("th", { scope: "col" }, name));
  return h("table.stacks", { "aria-label": label }, h("thead", h("tr", headings)), h("tbody", rows.map(row)));
}

/** Whether the reader has opened or closed each fold. @type {Map<string, boolean>} */
const openFolds = new Map();

/**
 * A fold whose content is drawn, and so fetched, only while it is open.
 * @param {string} id
 * @param {Child} summary
 * @param {() => Child} content
 */
export function fold(id, summary, content, startsOpen = false) {
  const isOpen = openFolds.get(id) ?? startsOpen;
  /** @param {{ target: HTMLDetailsElement }} event */
  const ontoggle = ({ target }) => {
    if (target.open === isOpen) return;
    openFolds.set(id, target.open);
    redraw();
  };
  return h("details", { key: id, open: isOpen, ontoggle }, h("summary", summary), isOpen && content());
}

/** @type {string | null} */
let copiedCommand = null;

/** @param {string} text */
export function command(text) {
  const copy = async () => {
    await navigator.clipboard.writeText(text);
    copiedCommand = text;
    redraw();
  };
  const words = copiedCommand === text ? "Copied" : "Copy";
  // A page that is not served securely has no clipboard.
  const button = navigator.clipboard && h("button.small", { type: "button", onclick: copy }, words);
  return h(".command", h("code", text), button);
}

/**
 * Something that is being fetched: its error, a sign of waiting, or itself.
 * @template T
 * @param {Loaded<T>} loaded
 * @param {(value: T) => Child} component
 */
export function whenLoaded({ value, error }, component) {
  if (value !== undefined) return component(value);
  return error ? muted(error) : h("p.muted", { "aria-busy": "true" }, "Loading…");
}

/**
 * The bar at the top, and the page's content under it.
 * @param {Child} menu
 * @param {Child} content
 */
export function frame(menu, content) {
  return [h("header.bar", h("b", "nofluke"), menu), content];
}
