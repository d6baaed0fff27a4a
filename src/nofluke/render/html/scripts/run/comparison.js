// A candidate against its baseline, from the data of views/run/comparison.py.

import { h } from "nofluke/lib/dom.js";
import { digits } from "nofluke/lib/words.js";
import { badge, fold, muted, notice } from "nofluke/parts/basics.js";
import { histogram } from "nofluke/parts/charts.js";
import { measure } from "nofluke/run/gates.js";
import { labelChanges } from "nofluke/run/labels.js";
import { excerpt } from "nofluke/trial/excerpt.js";
import { squares, toTrial } from "nofluke/trial/links.js";
import { placeOf, trialKey, trialName } from "nofluke/trial/places.js";

const CASES_LISTED = 5;
const LOSSES_OPENED = 2;

/**
 * One of a side's outputs. It says which trial that is, and leads to the others.
 * @param {RunContext} context
 * @param {View.CaseSide} side
 */
function sideView(context, { name, results, trial }) {
  const place = results && trial !== null ? placeOf(context.page, trialKey(results, trial)) : undefined;
  if (!results || !place)
    return h(".box", h("h4", name), muted("This output is held back, or was not kept."));
  return h(
    ".box",
    h("h4", name, h("a", toTrial(place.key), trialName(results, place.position))),
    squares(context.page, results, (number) => number === trial),
    excerpt(context, place),
  );
}

/**
 * @param {RunContext} context
 * @param {string} id tells its folds from those of other comparisons
 * @param {View.ChangeGroup} group
 */
function groupCard(context, id, { title, is_loss, cases, more }) {
  const folds = cases.map((changed, position) =>
    fold(
      `${id} ${changed.id}`,
      [h("b", changed.id), h("span.muted", ` ${changed.change}`)],
      () =>
        h(
          ".pair",
          changed.sides.map((side) => sideView(context, side)),
        ),
      is_loss && position < LOSSES_OPENED,
    ),
  );
  const others = folds.slice(CASES_LISTED);
  return h(
    ".card",
    h("h3", title),
    folds.slice(0, CASES_LISTED),
    others.length > 0 && h("details", h("summary", `${digits(others.length)} more`), others, muted(more)),
  );
}

/** @param {View.ChangeRow} row */
function changeRow({ name, badge: status, text, chart }) {
  return h(".row", measure([h("h3", name, badge(status)), muted(text)], chart));
}

/** @param {RunContext} context */
export function comparisons(context) {
  return context.page.comparisons.map(
    ({ title, chart_title, caveats, rows, labels, groups, notes, distribution }) => [
      h("h2", title),
      muted(`${chart_title}.`),
      caveats.map(notice),
      rows.length > 0 && h(".card.flush", rows.map(changeRow)),
      labels.map((view) => labelChanges(title, view)),
      groups.map((group) => groupCard(context, `${context.page.run} ${title}`, group)),
      notes.map((note) => h("p", note)),
      distribution && histogram(distribution),
    ],
  );
}
