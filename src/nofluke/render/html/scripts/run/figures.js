// Each target's figures, its judges, and what it all cost.

import { h } from "nofluke/lib/dom.js";
import { badge, factList, fold, muted, table, withCode } from "nofluke/parts/basics.js";
import { shareBar } from "nofluke/parts/charts.js";

const MOST_OPEN_CARDS = 2;

/** @param {View.TargetView} target */
function targetCard({ title, facts, checks, other_checks }) {
  const rows = checks.map(({ name, rate, share, trials }) => [
    name,
    h(".rate", h("span", rate), shareBar(share, "good")),
    trials,
  ]);
  return h(
    ".card",
    title && h("h3", title),
    h(
      ".pair",
      factList(facts, "excerpt.figures"),
      rows.length > 0 &&
        h("div", table(`Checks ${title}`, ["Check", "Pass rate", "Trials"], rows), muted(other_checks)),
    ),
  );
}

/** @param {View.RunPage} page */
export function figures({ targets, usage }) {
  const content = () => [
    targets.map(targetCard),
    usage && [
      h("h3.subheading", "Cost and latency"),
      h(".card.flush", table("Cost and latency", usage.head, usage.rows)),
    ],
  ];
  // The table at the top of the page has the main figures of many targets.
  const folded = () =>
    fold("figures", "Each target's checks, tokens and total cost", () => h(".stack", content()));
  return (
    (targets.length > 0 || usage) && [
      h("h2", "Figures"),
      targets.length > MOST_OPEN_CARDS ? folded() : content(),
    ]
  );
}

/** @param {View.JudgeView} judge */
function judgeCard({ name, badge: status, lines, agreement }) {
  const words = [h("h3", name, badge(status)), lines.map((line) => h("p", withCode(line)))];
  return h(
    ".card",
    h(".pair", h("div", words), agreement && table(`${name} against people`, agreement.head, agreement.rows)),
  );
}

/** @param {View.JudgesView} view */
export function judges({ judges: all, more }) {
  return all.length > 0 && [h("h2", "Judges"), all.map(judgeCard), muted(more)];
}
