// Where a trial stands among its case's others. views/run/case_results.py explains the letters.
// A trial's key is its number or, if it is of another run than the page's, "RUN:NUMBER". It is its address too.

/** @typedef {{ key: string, caseId: string, results: View.CaseResults, position: number }} Place */

/** @type {WeakMap<View.RunPage, Map<string, Place>>} */
const placesByPage = new WeakMap();

/**
 * @param {View.CaseResults} results
 * @param {number} number
 */
export function trialKey(results, number) {
  return results.run ? `${results.run}:${number}` : `${number}`;
}

/**
 * The cases' varied trials, which the table does not hold: those of one target, or of all.
 * @param {View.RunPage} page
 */
export function variedCases(page, target = "") {
  const views = page.variations.filter((view) => !target || view.target === target);
  return views.flatMap(({ rows, blocked_as_written }) =>
    [{ kind: "", cases: blocked_as_written }, ...rows].flatMap(({ kind, cases }) =>
      cases.map((each) => ({ ...each, kind })),
    ),
  );
}

/**
 * @param {View.RunPage} page
 * @param {View.CaseResults} results
 */
export function isVaried(page, results) {
  return variedCases(page).some((varied) => varied.results === results);
}

/** @param {View.RunPage} page */
function allPlaces(page) {
  const changed = page.comparisons.flatMap(({ groups }) => groups.flatMap(({ cases }) => cases));
  const cases = [
    ...changed.map(({ id, sides }) => ({ id, results: sides.flatMap((side) => side.results ?? []) })),
    ...page.table.rows,
    ...variedCases(page).map(({ id, results }) => ({ id, results: [results] })),
  ];
  /** @type {Map<string, Place>} */
  const places = new Map();
  for (const { id, results: ofEachTarget } of cases) {
    for (const results of ofEachTarget) {
      results.trials?.forEach((number, position) => {
        const key = trialKey(results, number);
        places.set(key, { key, caseId: id, results, position });
      });
    }
  }
  return places;
}

/**
 * Undefined for a trial that the page does not know, or may not show.
 * @param {View.RunPage} page
 * @param {string | number} key
 */
export function placeOf(page, key) {
  if (!placesByPage.has(page)) placesByPage.set(page, allPlaces(page));
  return placesByPage.get(page)?.get(`${key}`);
}

/** @param {Place} place */
export function letterAt({ results, position }) {
  return results.letters[position];
}

/** @param {View.CaseResults} results */
export function plannedCount({ letters, attempts = 0, reruns = 0 }) {
  return letters.length - attempts - reruns;
}

/**
 * Later attempts and reruns are numbered apart, as they are counted apart.
 * @param {View.CaseResults} results
 * @param {number} position
 */
export function trialName(results, position) {
  const { attempts = 0, reruns = 0 } = results;
  const planned = plannedCount(results);
  if (position < planned) return `Trial ${position + 1} of ${planned}`;
  if (position < planned + attempts) return `Later attempt ${position - planned + 1} of ${attempts}`;
  return `Rerun ${position - planned - attempts + 1} of ${reruns}`;
}
