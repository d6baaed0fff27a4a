// The results table, from the data of views/run/table.py. Only one page of its rows is ever drawn.

import { adjust, chosen, go } from "nofluke/lib/address.js";
import { h } from "nofluke/lib/dom.js";
import { redraw } from "nofluke/lib/screen.js";
import { counted, digits } from "nofluke/lib/words.js";
import { muted, notice } from "nofluke/parts/basics.js";
import {
  answersCell,
  caseCell,
  checksCell,
  trialsCell,
  trialToOpen,
  usageCell,
} from "nofluke/table/cells.js";
import { tableControls } from "nofluke/table/controls.js";
import { filtered, searchedRows, sorted } from "nofluke/table/selection.js";

/** @import { ShownRow } from "nofluke/table/selection.js" */
/** @typedef {{ title: string, style: string, cell: (row: View.CaseRow) => Child }} TableColumn */

const ROWS_A_PAGE = 25;
const MOST_TARGETS_BESIDE_CASE = 3;

// Enter was pressed in the search box, and the first match opens once the search has answered.
let opensFirstMatch = false;

/**
 * One target has a column for each part of its results. Several have one each.
 * @param {RunContext} context
 * @param {string} query
 * @param {Set<number>} hits
 * @returns {TableColumn[]}
 */
function columnsOf(context, query, hits) {
  const { page } = context;
  const targets = page.table.columns.filter(({ target }) => !chosen("column") || target === chosen("column"));
  /** @type {(target: string, draw: (results: View.CaseResults) => Child) => TableColumn["cell"]} */
  const cellOf = (target, draw) => (row) => {
    const results = row.results.find((results) => results.target === target);
    return results ? draw(results) : muted("Not among this target's cases");
  };
  if (targets.length !== 1) {
    return targets.map(({ target, is_baseline }) => ({
      title: is_baseline ? `${target} (baseline)` : target,
      style: "of-target",
      cell: cellOf(target, (results) => [
        h(".usage-aside", usageCell(results)),
        trialsCell(page, results, hits),
        answersCell(context, results, query),
        checksCell(page, results),
      ]),
    }));
  }

  const [{ target }] = targets;
  const cells = page.table.rows.flatMap((row) => row.results);
  const usage = [cells.some(({ cost }) => cost) && "Cost", cells.some(({ latency }) => latency) && "Latency"];
  const usageTitle = usage.filter(Boolean).join(", ");
  return [
    {
      title: "Output",
      style: "output",
      cell: cellOf(target, (results) => answersCell(context, results, query)),
    },
    { title: "Checks", style: "check-list", cell: cellOf(target, (results) => checksCell(page, results)) },
    { title: "Trials", style: "trials", cell: cellOf(target, (results) => trialsCell(page, results, hits)) },
    ...(usageTitle ? [{ title: usageTitle, style: "usage-column", cell: cellOf(target, usageCell) }] : []),
  ];
}

/**
 * @param {RunContext} context
 * @param {ShownRow[]} rows
 * @param {string} query
 * @param {Set<number>} hits
 */
function rowsTable(context, rows, query, hits) {
  const columns = columnsOf(context, query, hits);
  const head = columns.map(({ title, style }) => h(`th.${style}`, { scope: "col" }, title));
  const targets = columns.filter(({ style }) => style === "of-target").length;
  /** @param {ShownRow} shownRow */
  const tableRow = (shownRow) =>
    h(
      "tr",
      { key: shownRow.row.id },
      h("th", { scope: "row" }, caseCell(context, shownRow, query)),
      columns.map(({ title, style, cell }) => h(`td.${style}`, { "data-label": title }, cell(shownRow.row))),
    );
  return h(
    ".card.flush.scrolls",
    h(
      "table.cases",
      { "aria-label": "Results", class: targets > MOST_TARGETS_BESIDE_CASE && "many" },
      h("thead", h("tr", h("th.case", { scope: "col" }, "Case"), head)),
      h("tbody", rows.map(tableRow)),
    ),
  );
}

/**
 * @param {number} pageNumber from 1
 * @param {number} lastPage
 */
function pager(pageNumber, lastPage) {
  /** @type {(words: string, to: number) => Child} */
  const button = (words, to) => {
    const onclick = () => {
      adjust({ page: to });
      document.getElementById("section-cases")?.scrollIntoView();
    };
    return h("button", { type: "button", disabled: to < 1 || to > lastPage, onclick }, words);
  };
  return (
    lastPage > 1 &&
    h(".actions", button("Previous page", pageNumber - 1), button("Next page", pageNumber + 1))
  );
}

/** @param {View.ResultsTable} table */
function howToRead({ columns }) {
  const candidates = columns.filter((column) => !column.is_baseline);
  let text = "Each square is one trial, and opens it.";
  if (columns.length > 1 && !chosen("column")) {
    const counted = candidates.length > 1 ? "a case's worst candidate" : candidates[0]?.target;
    text += ` The filters and their counts go by the results of ${counted}.`;
  }
  return text;
}

/** @param {ShownRow | undefined} first */
function openIfAsked(first) {
  if (!opensFirstMatch) return;
  opensFirstMatch = false;
  if (first) go({ trial: trialToOpen(first).number });
}

/** @param {RunContext} context */
export function resultsTable(context) {
  const { page, trials, unsearchable } = context;
  const query = chosen("q").trim();
  /** @type {Loaded<Set<number>>} */
  const search = query ? trials.search(query, page) : { value: new Set() };
  const hits = search.value ?? new Set();
  const isSearching = !search.value && !search.error;
  const searched = searchedRows(page, hits);
  const rows = sorted(filtered(searched));

  const lastPage = Math.max(1, Math.ceil(rows.length / ROWS_A_PAGE));
  const pageNumber = Math.min(lastPage, Math.max(1, Math.trunc(Number(chosen("page"))) || 1));
  const start = (pageNumber - 1) * ROWS_A_PAGE;
  const onPage = rows.slice(start, start + ROWS_A_PAGE);
  let status = counted(rows.length, "case");
  if (lastPage > 1) status = `${digits(start + 1)} to ${digits(start + onPage.length)} of ${status}`;
  if (rows.length === 0) status = "No case matches.";
  if (isSearching) status = "Searching…";

  const hasHeldBack = page.table.rows.some((row) => row.is_held_back);
  const askForFirst = () => {
    opensFirstMatch = true;
    redraw();
  };
  return [
    h("h2", { drawn: () => isSearching || openIfAsked(rows[0]) }, "Cases"),
    muted(howToRead(page.table)),
    tableControls(page, searched, askForFirst),
    notice(page.table.note),
    query && [
      notice(search.error),
      notice(unsearchable),
      muted(`Search skips the system prompt${hasHeldBack ? " and held-back cases" : ""}.`),
    ],
    onPage.length > 0 && rowsTable(context, onPage, query, hits),
    h(".toolbar.pager", h("span.muted", { role: "status" }, status), pager(pageNumber, lastPage)),
    !query && muted(unsearchable),
  ];
}
