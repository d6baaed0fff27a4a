// One output to label, with all that the judge is told of it.

import { h } from "nofluke/lib/dom.js";
import { badge, muted } from "nofluke/parts/basics.js";
import { screenshot, titledText } from "nofluke/parts/text.js";

/**
 * @param {string} title
 * @param {string[]} examples
 */
function exampleList(title, examples) {
  const items = examples.map((example) => h("li.verbatim", example));
  return items.length > 0 && h("div", h("p.label", title), h("ul.lines.muted", items));
}

/** @param {View.ItemView} item */
export function reviewItem({
  criterion,
  task,
  pass_examples,
  fail_examples,
  sections,
  screenshot: image,
  votes,
}) {
  const examples = [
    exampleList("Examples that pass", pass_examples),
    exampleList("Examples that fail", fail_examples),
  ];
  return [
    muted("Does the output meet this criterion?"),
    h("h2", criterion),
    task && h("div", h("p.label", "The task"), h("p.verbatim", task)),
    examples.some(Boolean) && h(".pair", examples),
    sections.map(({ title, text }) => titledText(title, text)),
    image && screenshot(image),
    votes.length > 0 &&
      h(
        "p.actions",
        votes.map((vote) => badge(vote)),
      ),
  ];
}
