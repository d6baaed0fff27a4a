// Why trials failed: the failure groups and the patterns, from the data of views/run/failures.py.

import { h } from "nofluke/lib/dom.js";
import { counted } from "nofluke/lib/words.js";
import { factList, fold, muted } from "nofluke/parts/basics.js";
import { shareBar } from "nofluke/parts/charts.js";
import { sectionLink } from "nofluke/parts/sections.js";
import { toTrial } from "nofluke/trial/links.js";

const MOST_OPEN_TARGETS = 2;
const NO_OTHER_FILTER = { q: null, outcome: null, check: null, tag: null, column: null, page: null };

/**
 * The trials of the failure group, the pattern or the mix-up with this id.
 * @param {View.RunPage} page
 * @param {string} id
 */
export function trialSet(page, id) {
  const all = page.failures.flatMap(({ groups, patterns }) => [...groups, ...patterns]);
  const sets = [...all.map(({ trials }) => trials), ...page.labels.flatMap((view) => view.sets)];
  return sets.find((set) => set.id === id);
}

/** @param {View.TrialSet} set */
export function linksTo({ id, trials }) {
  return (
    trials.length > 0 &&
    h(
      "p.actions.links",
      h("a", toTrial(trials[0], id), `Open ${counted(trials.length, "trial")}`),
      sectionLink("cases", "Show in the table", { ...NO_OTHER_FILTER, set: id }),
    )
  );
}

/** @param {View.FailureGroupView} group */
function groupRow({ check, code, counts, share, notes, example, trials }) {
  return h(
    ".row.failure-group",
    { key: trials.id },
    h(
      "div",
      h("h3", check, code && h("code.tag", code)),
      shareBar(share, "bad"),
      h("p", counts),
      notes.map(muted),
      linksTo(trials),
    ),
    factList(example, "excerpt.brief"),
  );
}

/** @param {View.PatternView} pattern */
function patternRow({ seen, meaning, trials }) {
  return h(".row", { key: trials.id }, h("p", seen), muted(meaning), linksTo(trials));
}

/** @param {View.FailuresView} view */
function groupsAndPatterns({ groups, more_groups, patterns }) {
  return [
    h(".card.flush", groups.map(groupRow)),
    muted(more_groups),
    patterns.length > 0 && [
      h("h3.subheading", "Patterns"),
      muted("These go with the outcome more than chance explains. They need not be its cause."),
      h(".card.flush", patterns.map(patternRow)),
    ],
  ];
}

/** @param {RunContext} context */
export function failures({ page, controls }) {
  /** @param {View.FailuresView} view */
  const open = (view) => [h("h2", view.title), groupsAndPatterns(view)];
  /** @type {(view: View.FailuresView, position: number) => Child} */
  const folded = (view, position) =>
    fold(view.title, view.title, () => h(".stack", groupsAndPatterns(view)), position === 0);
  const areMany = page.failures.length > MOST_OPEN_TARGETS;
  return [
    areMany ? [h("h2", "Why trials failed"), page.failures.map(folded)] : page.failures.map(open),
    page.failures.length > 0 && controls?.forFailures,
  ];
}
