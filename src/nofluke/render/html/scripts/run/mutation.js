// What `nofluke mutate` found, from the data of views/run/mutation.py.

import { h } from "nofluke/lib/dom.js";
import { badge, bullets, command, factList, fold, muted, withCode } from "nofluke/parts/basics.js";
import { markedPair } from "nofluke/parts/text.js";
import { measure } from "nofluke/run/gates.js";

/**
 * @param {View.SurvivorView} survivor
 * @param {View.Badge} status
 */
function survivorRow({ name, text, case: caseId, example, add, advice }, status) {
  return h(
    ".row.derived",
    { key: name },
    h("h4", name, badge(status)),
    h("p", withCode(text)),
    example && markedPair(`Original, in case ${caseId}`, "Spoiled, and passed", example),
    advice && h("p", withCode(advice)),
    add && command(add),
  );
}

/** @param {View.MutationView} view */
function mutants({ headline, byline, survivors, survivors_badge, caught, notes }) {
  const caughtList = () => factList(caught, "excerpt.named");
  return [
    h("h3.subheading", headline),
    muted(byline),
    survivors.length > 0 &&
      h(
        ".card.flush",
        survivors.map((survivor) => survivorRow(survivor, survivors_badge)),
      ),
    caught.length > 0 &&
      h(".card", fold("caught", `Caught (${caught.length})`, caughtList, survivors.length === 0)),
    notes.length > 0 && h(".card", bullets(notes)),
  ];
}

/** @param {View.RuleGroup} group */
function ruleGroup({ badge: verdict, meaning, rules }) {
  /** @param {View.RuleView} rule */
  const ruleRow = ({ rule, text, chart }) =>
    h(".row", measure([h("p.verbatim", { dir: "auto" }, rule), h("p.muted", text)], chart));
  return h(".card.flush", h(".row", h("p", badge(verdict), " ", meaning)), rules.map(ruleRow));
}

/** @param {View.PromptRulesView} view */
function promptRules({ headline, byline, groups, notes }) {
  return [
    h("h3.subheading", headline),
    muted(byline),
    groups.map(ruleGroup),
    notes.length > 0 && h(".card", bullets(notes)),
  ];
}

/** @param {View.RunPage} page */
export function suiteTests({ mutation, prompt_rules }) {
  return (
    (mutation || prompt_rules.length > 0) && [
      h("h2", "Tests of the suite"),
      muted(
        "`nofluke mutate` asks whether the suite would notice a broken feature. It never changes the decision.",
      ),
      mutation && mutants(mutation),
      prompt_rules.map(promptRules),
    ]
  );
}
