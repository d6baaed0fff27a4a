// The search box, the filters and the order of the results table.

import { addressWith, adjust, chosen } from "nofluke/lib/address.js";
import { h } from "nofluke/lib/dom.js";
import { digits } from "nofluke/lib/words.js";
import { searchBox } from "nofluke/parts/search_box.js";
import { trialSet } from "nofluke/run/failures.js";
import { facetCounts, filtered } from "nofluke/table/selection.js";

/** @import { Facet, ShownRow } from "nofluke/table/selection.js" */

/**
 * @param {string} name of its value in the address
 * @param {string} label
 * @param {string[][]} options each one's value and its words
 */
function select(name, label, options) {
  /** @param {{ target: HTMLSelectElement }} event */
  const onchange = ({ target }) => adjust({ [name]: target.value, page: null });
  const items = options.map(([value, words]) => h("option", { key: value, value }, words));
  return options.length > 1 && h("select", { "aria-label": label, value: chosen(name), onchange }, items);
}

/**
 * @param {ShownRow[]} rows
 * @param {Facet} facet
 * @param {string} lead
 */
function facetOptions(rows, facet, lead) {
  const counts = [...facetCounts(rows, facet)].sort(([one], [other]) => one.localeCompare(other));
  return counts.map(([value, count]) => [value, `${lead}${value} (${digits(count)})`]);
}

/** @param {View.ResultsTable} table */
function sortOptions({ rows }) {
  const cells = rows.flatMap((row) => row.results);
  const checks = new Set(cells.flatMap(({ checks, scores }) => Object.keys({ ...checks, ...scores })));
  return [
    ["", "Worst first"],
    ["best", "Best first"],
    ["id", "By case"],
    ...(rows.some((row) => row.tags) ? [["tag", "By tag"]] : []),
    ...(cells.some((results) => results.cost) ? [["cost", "Costliest first"]] : []),
    ...(cells.some((results) => results.latency) ? [["latency", "Slowest first"]] : []),
    ...[...checks].map((check) => [`check:${check}`, `Worst on ${check}`]),
  ];
}

/**
 * @param {View.ResultsTable} table
 * @param {ShownRow[]} rows
 */
function outcomeChips({ kinds }, rows) {
  const counts = facetCounts(rows, "outcome");
  /** @type {(outcome: string, words: string, count: number) => Child} */
  const chip = (outcome, words, count) => {
    const onclick = () => adjust({ outcome, page: null });
    const attributes = {
      key: outcome,
      type: "button",
      "aria-pressed": `${chosen("outcome") === outcome}`,
      onclick,
    };
    return h("button.chip", attributes, `${words} ${digits(count)}`);
  };
  const present = Object.entries(kinds).filter(([kind]) => counts.has(kind));
  return h(
    ".actions",
    { role: "group", "aria-label": "Outcome" },
    chip("", "All", filtered(rows, "outcome").length),
    present.map(([kind, { words }]) => chip(kind, words, counts.get(kind) ?? 0)),
  );
}

/**
 * @param {View.RunPage} page
 * @param {ShownRow[]} rows before the filters
 * @param {() => void} openFirst
 */
export function tableControls(page, rows, openFirst) {
  const { columns } = page.table;
  const targets = columns.length > 1 ? columns.map(({ target }) => [target, target]) : [];
  const set = trialSet(page, chosen("set"));
  return [
    h(
      ".toolbar",
      searchBox("Search cases, outputs and reasons", openFirst),
      h(
        ".actions",
        select("column", "Target", [["", "All targets"], ...targets]),
        select("check", "Check", [["", "Any check"], ...facetOptions(rows, "check", "Fails ")]),
        select("tag", "Tag", [["", "Any tag"], ...facetOptions(rows, "tag", "")]),
        select("sort", "Sort", sortOptions(page.table)),
      ),
    ),
    h(".toolbar", outcomeChips(page.table, rows)),
    set &&
      h(
        "p.notice",
        `Only the cases with a trial where ${set.title}. `,
        h("a", { href: addressWith({ set: null, page: null }) }, "Show all"),
      ),
  ];
}
