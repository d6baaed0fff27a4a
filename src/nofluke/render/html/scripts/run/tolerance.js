// Lets a reader try out a required pass rate, and see real failures at that frequency.

import { h } from "nofluke/lib/dom.js";
import { redraw } from "nofluke/lib/screen.js";
import { counted } from "nofluke/lib/words.js";
import { fold } from "nofluke/parts/basics.js";
import { excerpt } from "nofluke/trial/excerpt.js";
import { caseLink } from "nofluke/trial/links.js";
import { placeOf } from "nofluke/trial/places.js";

const LOWEST_PERCENT = 50;
const HIGHEST_PERCENT = 99;
const EXAMPLES_SHOWN = 2;

/** The percentage that the reader chose, by run. @type {Map<string, number>} */
const chosenPercents = new Map();

/**
 * The failing squares are spread evenly along the strip.
 * @param {View.RunPage} page
 * @param {number} size
 * @param {number} failing
 */
function strip(page, size, failing) {
  /** @param {number} length */
  const failuresIn = (length) => Math.floor((length * failing) / size);
  const squares = Array.from({ length: size }, (_, position) => {
    const { tone, sign } = page.table.letters[failuresIn(position + 1) > failuresIn(position) ? "F" : "P"];
    return h(`span.square.${tone}`, sign);
  });
  return h(".squares", { "aria-hidden": "true" }, squares);
}

/** @param {RunContext} context */
export function tolerance(context) {
  const { page } = context;
  if (!page.tolerance) return null;
  const percent = chosenPercents.get(page.run) ?? page.tolerance.percent;
  const size = percent > 95 ? 100 : 20;
  const failing = Math.round(((100 - percent) * size) / 100);
  /** @param {{ target: HTMLInputElement }} event */
  const oninput = ({ target }) => {
    chosenPercents.set(page.run, Number(target.value));
    redraw();
  };
  const min = Math.min(LOWEST_PERCENT, page.tolerance.percent);
  const places = page.tolerance.failures.slice(0, failing).flatMap((number) => placeOf(page, number) ?? []);
  /** @param {typeof places} some */
  const cards = (some) =>
    h(
      ".pair",
      some.map((place) =>
        h(".box", caseLink(place.caseId, place.results, Number(place.key)), excerpt(context, place)),
      ),
    );
  const others = places.slice(EXAMPLES_SHOWN);
  return [
    h("h2", `What does ${percent}% look like?`),
    h(
      ".card",
      h(
        "label.slider",
        "Pass rate to accept",
        h("input", { type: "range", min, max: HIGHEST_PERCENT, value: percent, oninput }),
      ),
      h(
        "p",
        `About ${failing} in every ${size} answers would fail, or ${counted((100 - percent) * 10, "answer")} in every thousand. `,
        "These are real failures from this run, drawn at random.",
      ),
      strip(page, size, failing),
      cards(places.slice(0, EXAMPLES_SHOWN)),
      others.length > 0 && fold(`tolerance ${page.run}`, `${others.length} more`, () => cards(others)),
    ),
  ];
}
