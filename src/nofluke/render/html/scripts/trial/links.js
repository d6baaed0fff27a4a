// The links that open a trial.

import { addressWith, adjust, chosen, wantsNewTab } from "nofluke/lib/address.js";
import { h } from "nofluke/lib/dom.js";
import { digits } from "nofluke/lib/words.js";
import { plannedCount, trialKey, trialName } from "nofluke/trial/places.js";

const MOST_SQUARES = 100;

/**
 * From one open trial to another, the address changes in place, so that Back always closes the dialog.
 * @param {string | number} key
 * @param {string} among the id of a set of trials for Previous and Next to step through
 * @returns {Attributes}
 */
export function toTrial(key, among = "") {
  const changes = { trial: key, among };
  /** @param {MouseEvent} event */
  const onclick = (event) => {
    if (!chosen("trial") || wantsNewTab(event)) return;
    event.preventDefault();
    adjust(changes);
  };
  return { href: addressWith(changes), onclick };
}

/**
 * A case's name, which opens one of its trials: by default the worst.
 * @param {Child} name
 * @param {View.CaseResults | undefined} results
 */
export function caseLink(name, results, number = results?.worst) {
  if (!results || number === undefined) return h("b", name);
  return h("a.case-link", toTrial(trialKey(results, number)), name);
}

/**
 * Where not every square fits, the worst are kept, in their own order.
 * @param {string} letters
 * @param {string[]} worstFirst
 */
function positionsToDraw(letters, worstFirst) {
  const positions = Array.from(letters, (_, position) => position);
  positions.sort((one, other) => worstFirst.indexOf(letters[one]) - worstFirst.indexOf(letters[other]));
  return positions.slice(0, MOST_SQUARES).sort((one, other) => one - other);
}

/**
 * A square for each trial. They stay out of the tab order, since an open trial steps through the others.
 * @param {View.RunPage} page
 * @param {View.CaseResults} results
 * @param {(number: number) => boolean} isMarked
 */
export function squares(page, results, isMarked = () => false) {
  const { letters, trials, not_run = 0, attempts = 0 } = results;
  const badges = page.table.letters;
  /** @param {number} position */
  const square = (position) => {
    const { tone, sign, words } = badges[letters[position]];
    const title = `${trialName(results, position)}: ${words}`;
    if (!trials) return h(`span.square.${tone}`, { title }, sign);
    const number = trials[position];
    const link = { ...toTrial(trialKey(results, number)), tabindex: -1, title, "aria-label": title };
    return h(`a.square.${tone}`, { ...link, class: isMarked(number) && "marked" }, sign);
  };

  const positions = positionsToDraw(letters, Object.keys(badges));
  /** @type {(start: number, end: number) => Child[]} */
  const between = (start, end) => positions.filter((at) => start <= at && at < end).map(square);
  /** @type {(name: string, drawn: Child[]) => Child} */
  const apart = (name, drawn) => drawn.length > 0 && [h("span.apart", name), drawn];
  const planned = plannedCount(results);
  const waiting = Math.min(not_run, MOST_SQUARES - positions.length);
  const others = letters.length + not_run - MOST_SQUARES;
  return h(
    ".squares",
    between(0, planned),
    Array.from({ length: waiting }, () => h("span.square.not-run", { title: "Not run" })),
    apart("Later attempts", between(planned, planned + attempts)),
    apart("Reruns", between(planned + attempts, letters.length)),
    others > 0 && h("span.apart", `and ${digits(others)} more; failures are shown first`),
  );
}
