// Why trials failed: the failure groups and the patterns, from the data of views/run/failures.py.

import { h } from "nofluke/lib/dom.js";
import { counted } from "nofluke/lib/words.js";
import { factList, muted } from "nofluke/parts/basics.js";
import { shareBar } from "nofluke/parts/charts.js";
import { sectionLink } from "nofluke/parts/sections.js";
import { toTrial } from "nofluke/trial/links.js";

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

/** @param {RunContext} context */
export function failures({ page, controls }) {
  return [
    page.failures.map(({ title, groups, more_groups, patterns }) => [
      h("h2", title),
      h(".card.flush", groups.map(groupRow)),
      muted(more_groups),
      patterns.length > 0 && [
        h("h3.subheading", "Patterns"),
        muted("These go with the outcome more than chance explains. They need not be its cause."),
        h(".card.flush", patterns.map(patternRow)),
      ],
    ]),
    page.failures.length > 0 && controls?.forFailures,
  ];
}
