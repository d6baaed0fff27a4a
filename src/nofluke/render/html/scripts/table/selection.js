// Which rows the results table shows, and in what order, by the values in the address.

import { chosen } from "nofluke/lib/address.js";
import { countOf } from "nofluke/lib/words.js";
import { holds } from "nofluke/parts/highlight.js";
import { trialSet } from "nofluke/run/failures.js";

/**
 * A row, with what the reader's choices make of it.
 * @typedef {object} ShownRow
 * @property {View.CaseRow} row
 * @property {View.CaseResults[]} counted those that filters and sorts read: the chosen target's, or the candidates'
 * @property {string} kind the worst among them
 * @property {number} rank how well it matches the search; the best is the lowest
 * @property {{ results: View.CaseResults, number: number }} [hit] a trial to open, which matches the search or the set
 */

/** @typedef {"outcome" | "check" | "tag"} Facet */

export const RANKS = { id: 0, partOfId: 1, caseText: 2, trial: 3, none: 4 };

/** @param {View.CaseResults[]} counted */
function failedChecks(counted) {
  const checks = counted.flatMap((results) => Object.entries(results.checks ?? {}));
  return new Set(checks.filter(([, letters]) => letters.includes("F")).map(([name]) => name));
}

/** The values that a row has for each filter. @type {Record<Facet, (shownRow: ShownRow) => string[]>} */
const FACETS = {
  outcome: ({ kind }) => [kind],
  check: ({ counted }) => [...failedChecks(counted)],
  tag: ({ row }) => row.tags ?? [],
};

/**
 * The first of the row's trials that is among these, and the worst one if it is.
 * @param {View.CaseResults[]} ofEachTarget
 * @param {Set<number>} numbers
 */
function firstHit(ofEachTarget, numbers) {
  for (const results of ofEachTarget) {
    const number = [results.worst ?? 0, ...(results.trials ?? [])].find((trial) => numbers.has(trial));
    if (number) return { results, number };
  }
}

/**
 * @param {View.CaseRow} row
 * @param {string} query
 * @param {boolean} hasHit
 */
function rankOf({ id, input = "", expected = "", tags = [] }, query, hasHit) {
  if (!query || id.toLowerCase() === query.toLowerCase()) return RANKS.id;
  if (holds(id, query)) return RANKS.partOfId;
  if ([input, expected, ...tags].some((text) => holds(text, query))) return RANKS.caseText;
  return hasHit ? RANKS.trial : RANKS.none;
}

/**
 * The rows that match the target, the search and the set of trials.
 * @param {View.RunPage} page
 * @param {Set<number>} hits the trials that match the search
 * @returns {ShownRow[]}
 */
export function searchedRows(page, hits) {
  const { columns, rows, kinds } = page.table;
  const target = chosen("column");
  const query = chosen("q").trim();
  const baseline = columns.find((column) => column.is_baseline)?.target;
  const set = trialSet(page, chosen("set"));
  const inSet = new Set(set?.trials);
  const worstFirst = Object.keys(kinds);

  return rows.flatMap((row) => {
    const shown = row.results.filter((results) => !target || results.target === target);
    const ofCandidates = shown.filter((results) => results.target !== baseline);
    const counted = ofCandidates.length > 0 ? ofCandidates : shown;
    const searchHit = query ? firstHit(shown, hits) : undefined;
    const setHit = set && firstHit(shown, inSet);
    const rank = rankOf(row, query, searchHit !== undefined);
    if (shown.length === 0 || rank === RANKS.none || (set && !setHit)) return [];
    const kind = worstFirst.find((name) => counted.some((results) => results.kind === name)) ?? "";
    return [{ row, counted, kind, rank, hit: rank === RANKS.trial ? searchHit : setHit }];
  });
}

/**
 * The rows that pass every filter, or every other.
 * @param {ShownRow[]} rows
 * @param {Facet} [except]
 */
export function filtered(rows, except) {
  let passing = rows;
  for (const [facet, valuesOf] of Object.entries(FACETS)) {
    const wanted = chosen(facet);
    if (wanted && facet !== except)
      passing = passing.filter((shownRow) => valuesOf(shownRow).includes(wanted));
  }
  return passing;
}

/**
 * How many rows each value of a filter would leave, given the other filters.
 * @param {ShownRow[]} rows
 * @param {Facet} facet
 */
export function facetCounts(rows, facet) {
  /** @type {Map<string, number>} */
  const counts = new Map(chosen(facet) ? [[chosen(facet), 0]] : []);
  for (const value of filtered(rows, facet).flatMap((shownRow) => [...new Set(FACETS[facet](shownRow))])) {
    counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  return counts;
}

/**
 * @param {View.CaseResults} results
 * @param {string} check
 */
function meritOn({ checks, scores }, check) {
  if (checks && Object.hasOwn(checks, check)) return countOf(checks[check], "P") / checks[check].length;
  return scores?.[check]?.value;
}

/**
 * What to sort a row by, the lowest first. A row without the figure comes last.
 * @param {string} order
 * @returns {(shownRow: ShownRow) => number | string}
 */
function sortKey(order) {
  /** @param {(results: View.CaseResults) => number | undefined} figureOf */
  const lowest =
    (figureOf) =>
    (/** @type {ShownRow} */ { counted }) =>
      Math.min(Number.MAX_VALUE, ...counted.flatMap((results) => figureOf(results) ?? []));
  if (order === "id") return ({ row }) => row.id;
  if (order === "tag") return ({ row }) => row.tags?.[0] ?? "\uffff";
  if (order === "cost") return lowest(({ cost }) => cost && -cost.value);
  if (order === "latency") return lowest(({ latency }) => latency && -latency.value);
  if (order.startsWith("check:")) return lowest((results) => meritOn(results, order.slice("check:".length)));
  const direction = order === "best" ? -1 : 1;
  return ({ counted }) => direction * Math.min(...counted.map((results) => results.rank ?? 0));
}

/**
 * In the chosen order, but a row whose id matches the search comes before all others.
 * @param {ShownRow[]} rows
 */
export function sorted(rows) {
  const keyOf = sortKey(chosen("sort"));
  const collator = new Intl.Collator("en", { numeric: true });
  const keyed = rows.map((shownRow) => ({
    shownRow,
    rank: Math.min(shownRow.rank, RANKS.caseText),
    key: keyOf(shownRow),
  }));
  /** @type {(one: number | string, other: number | string) => number} */
  const compare = (one, other) =>
    typeof one === "string" ? collator.compare(one, String(other)) : one - Number(other);
  keyed.sort((one, other) => one.rank - other.rank || compare(one.key, other.key));
  return keyed.map(({ shownRow }) => shownRow);
}
