// Lays out one run's page, from the data of views/run/page.py.

import { h } from "nofluke/lib/dom.js";
import { bullets } from "nofluke/parts/basics.js";
import { lineChart } from "nofluke/parts/charts.js";
import { sectionsWithMenu } from "nofluke/parts/sections.js";
import { comparisons } from "nofluke/run/comparison.js";
import { failures } from "nofluke/run/failures.js";
import { fields } from "nofluke/run/fields.js";
import { figures, judges } from "nofluke/run/figures.js";
import { blockers, requirements } from "nofluke/run/gates.js";
import { labels } from "nofluke/run/labels.js";
import { suiteTests } from "nofluke/run/mutation.js";
import { targets } from "nofluke/run/targets.js";
import { tolerance } from "nofluke/run/tolerance.js";
import { variations } from "nofluke/run/variations.js";
import { keyFigures, verdictCard } from "nofluke/run/verdict.js";
import { resultsTable } from "nofluke/table/table.js";
import { trialDialog } from "nofluke/trial/dialog.js";

/**
 * @param {string} title
 * @param {string[]} lines
 */
function notes(title, lines) {
  return lines.length > 0 && [h("h2", title), h(".card", bullets(lines))];
}

/** @param {View.PromptChangeView} change */
function promptChange({ title, lines }) {
  return [h("h2", title), h(".card", h("pre", lines.join("\n")))];
}

/** @param {RunContext} context */
function trends({ page, controls }) {
  const charts = page.trends.map((chart) => lineChart(chart, controls?.linkToRun));
  return charts.length > 0 && [h("h2", "Over time"), charts];
}

/** @param {RunContext} context */
export function runPage(context) {
  const { page, controls } = context;
  const change = { id: "change", name: "Change", content: comparisons(context) };
  const decision = [
    { id: "blockers", name: "Blockers", content: blockers(context) },
    { id: "requirements", name: "Requirements", content: requirements(page) },
    { id: "warnings", name: "Warnings", content: notes("Warnings", page.warnings) },
    { id: "failures", name: "Failures", content: failures(context) },
    { id: "labels", name: "Labels", content: labels(page) },
    { id: "fields", name: "Fields", content: fields(page) },
    { id: "variations", name: "Variations", content: variations(page) },
    { id: "prompts", name: "Prompts", content: page.prompt_changes.map(promptChange) },
  ];
  // A lone candidate has its key figures at the top, and its requirements matter more than its baseline's row.
  const sideBySide = targets(page.side_by_side);
  const leadsWithTargets = page.key_figures.length === 0;
  const laterTargets = !leadsWithTargets && sideBySide && [h("h2", "Targets"), sideBySide];
  return [
    verdictCard(page, controls?.signOff),
    page.key_figures.map(keyFigures),
    leadsWithTargets && sideBySide,
    sectionsWithMenu([
      ...(page.is_comparison ? [change, ...decision] : [...decision, change]),
      { id: "suite-tests", name: "Tests of the suite", content: suiteTests(page) },
      { id: "targets", name: "Targets", content: laterTargets },
      { id: "cases", name: "Cases", content: resultsTable(context) },
      { id: "figures", name: "Figures", content: figures(page) },
      { id: "trend", name: "Over time", content: trends(context) },
      { id: "judges", name: "Judges", content: judges(page.judges) },
      { id: "tolerance", name: "Tolerance", content: tolerance(context) },
      { id: "not-assessed", name: "Not assessed", content: notes("Not assessed", page.not_assessed) },
    ]),
    trialDialog(context),
  ];
}
