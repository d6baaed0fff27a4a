// The blockers and the other requirements, from the data of views/run/gates.py.

import { h } from "nofluke/lib/dom.js";
import { badge, muted, withCode } from "nofluke/parts/basics.js";
import { intervalChart } from "nofluke/parts/charts.js";
import { excerpt } from "nofluke/trial/excerpt.js";
import { caseLink } from "nofluke/trial/links.js";
import { placeOf, variedCases } from "nofluke/trial/places.js";

const MOST_VARIED_BLOCKERS = 8;

/**
 * Words on the left, and their chart on the right.
 * @param {Child} words
 * @param {View.IntervalChart | null} chart
 */
export function measure(words, chart) {
  return h(".measure", h("div", words), chart && h("div", h("p.estimate", chart.text), intervalChart(chart)));
}

/**
 * The cases behind a gate that have something to show.
 * @param {View.RunPage} page
 * @param {View.GateView} gate
 */
function casesBehind(page, { cases, target }) {
  return cases.flatMap((id) => {
    const row = page.table.rows.find((row) => row.id === id);
    const results = row?.results.find((results) => results.target === target);
    return results && (/[FES]/.test(results.letters) || results.scores) ? [{ id, results }] : [];
  });
}

/**
 * The varied trials that failed a blocker. A case is given once, under the first variation that it failed.
 * @param {View.RunPage} page
 * @param {View.GateView} gate
 */
function variedBlockers(page, { target }) {
  const failed = variedCases(page, target).filter(({ results }) => results.failed_a_blocker);
  const once = failed.filter((varied) => varied === failed.find(({ id }) => id === varied.id));
  return once.slice(0, MOST_VARIED_BLOCKERS);
}

/** @param {View.GateView} gate */
function gateWords({ heading, badge: status, reason, notes }) {
  return [h("h3", heading, badge(status)), h("p", withCode(reason)), notes.map(muted)];
}

/** @param {View.GateView} gate */
function slicesOf({ slices, slices_title, fails_on_a_slice }) {
  /** @param {View.SliceView} slice */
  const sliceRow = ({ name, badge: status, cases, chart }) =>
    measure([h("h4", name, badge(status)), muted(cases)], chart);
  return (
    slices &&
    h(
      "details.slices",
      { open: fails_on_a_slice },
      h("summary", slices_title),
      muted(
        "One failing slice fails the requirement. Their intervals are wider, since one of many could look bad by chance.",
      ),
      slices.map(sliceRow),
    )
  );
}

/** @param {View.RunPage} page */
export function requirements(page) {
  /** @param {View.GateView} gate */
  const gateRow = (gate) => {
    const links = casesBehind(page, gate).map(({ id, results }) => caseLink(id, results));
    const weakest = links.length > 0 && h("p.actions", h("span.muted", "Weakest cases"), links);
    return h(".row", measure([gateWords(gate), weakest], gate.chart), slicesOf(gate));
  };
  return (
    page.gates.length > 0 && [
      h("h2", "Requirements"),
      muted(
        "The dot is the estimate, and the bar is its interval. A requirement is met when both clear the hatched side.",
      ),
      h(".card.flush", page.gates.map(gateRow)),
    ]
  );
}

/** @param {RunContext} context */
export function blockers(context) {
  const { page } = context;
  /** @param {{ id: string, results: View.CaseResults, kind?: string, input?: string }} blocked */
  const caseRow = ({ id, results, kind, input }) =>
    h(
      ".row",
      h(
        "p.actions",
        caseLink(id, results),
        kind && h("code.tag", kind),
        h("span.muted", `passed ${results.tally}`),
      ),
      excerpt(context, placeOf(page, results.worst ?? ""), input),
    );
  /** @param {View.GateView} gate */
  const gateSummary = (gate) =>
    page.blockers.length > 1 ? gateWords(gate) : h("p", badge(gate.badge), " ", withCode(gate.reason));
  return (
    page.blockers.length > 0 && [
      h("h2", "Blockers"),
      muted("One failure here holds the release, whatever the averages say."),
      page.blockers.map((gate) =>
        h(
          ".card.flush",
          h(".row", gateSummary(gate)),
          [...casesBehind(page, gate), ...variedBlockers(page, gate)].map(caseRow),
        ),
      ),
    ]
  );
}
