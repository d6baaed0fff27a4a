// How each target did under the suite's variations, from the data of views/run/variations.py.

import { h } from "nofluke/lib/dom.js";
import { badge, fold, muted, table } from "nofluke/parts/basics.js";
import { markedPair } from "nofluke/parts/text.js";
import { measure } from "nofluke/run/gates.js";
import { caseLink, squares } from "nofluke/trial/links.js";

const MOST_OPEN_TARGETS = 2;

/** @param {View.VariedExample} example */
function exampleOf({ case: caseId, inputs, outputs, reason }) {
  return [
    markedPair(`Case ${caseId}, as written`, "Varied", inputs, "h4"),
    markedPair("Its answer as written", "Its answer when varied", outputs, "h4"),
    reason && h("p.verbatim", h("span.muted", "Why it failed: "), reason),
  ];
}

/**
 * @param {View.RunPage} page
 * @param {string} target
 * @param {View.VariationView} row
 */
function variationRow(
  page,
  target,
  { kind, badge: verdict, text, note, chart, example, cases_title, cases },
) {
  /** @param {View.VariedCase} varied */
  const cells = ({ id, input, results }) => [
    caseLink(id, results),
    h("p.verbatim", { dir: "auto" }, input),
    results.tally,
    squares(page, results),
  ];
  const trials = () =>
    table(`Trials of ${target} with ${kind}`, ["Case", "Varied input", "Passed", "Trials"], cases.map(cells));
  return h(
    ".row.derived",
    { key: kind },
    measure([h("h3", kind, badge(verdict)), text && h("p", text), muted(note)], chart),
    example && exampleOf(example),
    cases.length > 0 && fold(`varied:${target}:${kind}`, cases_title, trials),
  );
}

/** @param {View.RunPage} page */
export function variations(page) {
  /** @type {(view: View.VariationsView, position: number) => Child} */
  const ofTarget = ({ target, title, rows }, position) => {
    const card = () =>
      h(
        ".card.flush",
        rows.map((row) => variationRow(page, target, row)),
      );
    const startsOpen = page.variations.length <= MOST_OPEN_TARGETS || position === 0;
    return title ? fold(`variations:${target}`, h("b", title), card, startsOpen) : card();
  };
  return (
    page.variations.length > 0 && [
      h("h2", "Variations"),
      muted(
        "The cases again, with harmless changes to their input. These trials are not in the pass rate. Where no change was found, any within the bar is still possible.",
      ),
      page.variations.map(ofTarget),
    ]
  );
}
