// The card at the top of a run's page, and the few figures under it.

import { h } from "nofluke/lib/dom.js";
import { dateAndTime } from "nofluke/lib/words.js";
import { bullets, command, factList, notice, withCode } from "nofluke/parts/basics.js";
import { shareBar } from "nofluke/parts/charts.js";

/** @param {View.NextStep} step */
function stepView({ text, command: line }) {
  return [h("p", withCode(text)), line && command(line)];
}

/** @param {View.NextStep[]} steps */
function nextSteps([first, ...others]) {
  return h(
    ".next",
    h("p.label", "Next step"),
    stepView(first),
    others.length > 0 && h("details", h("summary", "What else you can do"), others.map(stepView)),
  );
}

/**
 * @param {View.SignOffView} signOff
 * @param {Child} control
 */
export function signOffLine({ text, stands }, control = null) {
  return h(".sign-off", { class: stands ? "stands" : "muted" }, h("p", text), control);
}

/**
 * @param {View.RunPage} page
 * @param {Child} signOffControls drawn in place of the plain sign-offs
 */
export function verdictCard({ verdict, sign_offs }, signOffControls) {
  const { badge, subject, lead, reasons, notices, started, facts, steps, progress } = verdict;
  return h(
    `.card.verdict.${badge.tone}`,
    h(
      ".verdict-text",
      h("p.muted", subject),
      h("h1", h("span.sign", { "aria-hidden": "true" }, badge.sign), h("span", badge.words)),
      progress !== undefined && shareBar(progress, "plain"),
      h("p.lead", lead),
      bullets(reasons),
      notices.map(notice),
    ),
    steps && nextSteps(steps),
    h(
      ".sign-offs",
      { id: "sign-offs", tabindex: -1 },
      signOffControls || sign_offs.given.map((signOff) => signOffLine(signOff)),
    ),
    factList([{ label: "Started", text: dateAndTime(started) }, ...facts]),
  );
}

/** @param {View.KeyFigures} group */
export function keyFigures({ target, figures }) {
  /** @param {View.KeyFigure} figure */
  const tile = ({ label, value, details, tone }) =>
    h(
      ".card",
      h("dt", label),
      h("dd.value", { class: tone }, value),
      details.map((detail) => h("dd.muted", detail)),
    );
  return [target && h("p.label.of-target", target), h("dl.key-figures", figures.map(tile))];
}
