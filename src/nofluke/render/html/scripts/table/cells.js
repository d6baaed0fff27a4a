// What a cell of the results table shows of one case, or of one target's trials of it.

import { h } from "nofluke/lib/dom.js";
import { counted, countOf, digits } from "nofluke/lib/words.js";
import { badge, fold, muted, whenLoaded } from "nofluke/parts/basics.js";
import { aroundMatch, highlighted } from "nofluke/parts/highlight.js";
import { RANKS } from "nofluke/table/selection.js";
import { caseLink, squares, toTrial } from "nofluke/trial/links.js";
import { placeOf, trialName } from "nofluke/trial/places.js";
import { firstMatch } from "nofluke/trial/search.js";

/** @import { ShownRow } from "nofluke/table/selection.js" */

const ANSWERS_SHOWN = 2;
const CHECKS_SHOWN = 6;

/**
 * The trial that a row's name opens: the one that matched, or else the worst.
 * @param {ShownRow} shownRow
 */
export function trialToOpen({ counted, kind, hit }) {
  const results = hit?.results ?? counted.find((results) => results.kind === kind) ?? counted[0];
  return { results, number: hit?.number ?? results.worst };
}

/**
 * A case without an input of its own is known by the message that opened its conversation.
 * @param {RunContext} context
 * @param {View.CaseResults} results
 */
function openingOf({ page, trials }, results) {
  const place = placeOf(page, results.answers?.[0].trial ?? "");
  return place && trials.excerpt(place).value?.opening;
}

/**
 * @param {RunContext} context
 * @param {number} number
 * @param {string} query
 */
function matchLine({ page, trials }, number, query) {
  const place = placeOf(page, number);
  const trial = place && trials.trial(place).value;
  if (!place || !trial) return null;
  const match = firstMatch(trial, query);
  const target = page.table.columns.length > 1 ? ` of ${place.results.target}` : "";
  const link = h("a", toTrial(number), `${trialName(place.results, place.position)}${target}`);
  if (!match) return h("p.match", link, " matches in a part that is too long to show");
  return h("p.match", link, `, in ${match.where}: `, aroundMatch(match.text, query));
}

/**
 * @param {RunContext} context
 * @param {ShownRow} shownRow
 * @param {string} query
 */
export function caseCell(context, shownRow, query) {
  const { row, rank } = shownRow;
  const { results, number } = trialToOpen(shownRow);
  const input = row.input ?? openingOf(context, results);
  return [
    h(
      "p.case-name",
      caseLink(highlighted(row.id, query), results, number),
      row.is_blocker && h("span.tag", "blocker"),
      row.tags?.map((tag) => h("span.tag", highlighted(tag, query))),
    ),
    row.is_held_back && muted("Held back, so its text stays hidden"),
    input && h("p.clamped", { dir: "auto" }, highlighted(input, query)),
    row.expected && h("p.muted.clamped", "Expected: ", highlighted(row.expected, query)),
    rank === RANKS.trial && number !== undefined && matchLine(context, number, query),
  ];
}

/**
 * The row shows only a conversation's first message, so a later reply says what it answered.
 * @param {View.Excerpt} excerpt
 * @param {number} trials that gave this output, each perhaps to another message
 * @param {string} query
 */
function answeredLine({ output, exchange }, trials, query) {
  if (!exchange || !output) return null;
  if (exchange.reply !== output) return muted("Last reply"); // the exchange is an earlier one, which failed
  if (exchange.turn === 1) return null;
  const lead = `${trials > 1 ? "In one, turn" : "Turn"} ${exchange.turn}: `;
  return h("p.asked.clamped", lead, highlighted(exchange.asked ?? "", query));
}

/**
 * @param {RunContext} context
 * @param {View.Answer} answer
 * @param {string} query
 */
function answerItem({ page, trials }, { trial, letters }, query) {
  const place = placeOf(page, trial);
  const { tone, words } = page.table.letters[letters[0]];
  const passes = countOf(letters, "P");
  // The same output can pass in one trial and fail in another, by its tool calls or its latency.
  const isMixed = passes > 0 && passes < letters.length;
  const title = `${counted(letters.length, "trial")}: ${isMixed ? `${digits(passes)} passed` : words}`;
  const lead = isMixed && `In ${digits(letters.length - passes)} of them, `;
  /** @param {View.Excerpt} excerpt */
  const text = ({ output, why, exchange }) => [
    answeredLine({ output, exchange }, letters.length, query),
    output
      ? h("p.clamped", { dir: "auto" }, highlighted(output, query))
      : muted(output === "" ? "(empty)" : "(no output)"),
    why && h("p.why.clamped", lead, highlighted(why, query)),
  ];
  const link = { ...toTrial(trial), title, class: isMixed ? "open" : tone };
  return h(
    "li",
    { key: trial },
    h("a.times", link, `${digits(letters.length)}×`),
    h("div", place && whenLoaded(trials.excerpt(place), text)),
  );
}

/**
 * The distinct outputs, each with the number of trials that gave it.
 * @param {RunContext} context
 * @param {View.CaseResults} results
 * @param {string} query
 */
export function answersCell(context, { answers = [], other_answers = 0, trials }, query) {
  if (answers.length === 0) return trials && muted("No longer stored");
  /** @param {View.Answer[]} some */
  const list = (some) =>
    h(
      "ul.answers",
      some.map((answer) => answerItem(context, answer, query)),
    );
  const shown = answers.length === ANSWERS_SHOWN + 1 ? answers : answers.slice(0, ANSWERS_SHOWN);
  const others = answers.slice(shown.length);
  const rest = () => [list(others), other_answers > 0 && muted(`And ${digits(other_answers)} more.`)];
  return [
    list(shown),
    others.length > 0 &&
      fold(
        `answers ${context.page.run} ${answers[0].trial}`,
        counted(others.length + other_answers, "other answer"),
        rest,
      ),
  ];
}

/**
 * One check's result over a case's trials. Unless it passed, it leads to a trial that shows it.
 * @param {View.RunPage} page
 * @param {View.CaseResults} results
 * @param {{ name: string, letters: string, worst: string }} check
 */
function checkItem(page, { trials }, { name, letters, worst }) {
  const status = page.table.letters[worst];
  if (worst === "P") return h("li", badge(status, name));
  const what = worst === "F" ? "fails" : "has no evidence in";
  const drawn = badge(status, `${name} ${what} ${countOf(letters, worst)} of ${letters.length}`);
  return h("li", trials ? h("a", toTrial(trials[letters.indexOf(worst)]), drawn) : drawn);
}

/**
 * Each check's result, the worst first, and then each mean score.
 * @param {View.RunPage} page
 * @param {View.CaseResults} results
 */
export function checksCell(page, results) {
  const { checks = {}, scores = {} } = results;
  const badges = page.table.letters;
  const worstFirst = Object.keys(badges);
  const verdicts = Object.entries(checks)
    .map(([name, letters]) => ({
      name,
      letters,
      worst: worstFirst.find((letter) => letters.includes(letter)) ?? "E",
    }))
    .sort((one, other) => worstFirst.indexOf(one.worst) - worstFirst.indexOf(other.worst))
    .map((check) => checkItem(page, results, check));
  const means = Object.entries(scores).map(([name, { text }]) => h("li", badge(badges.S, `${name} ${text}`)));
  const items = [...verdicts, ...means];
  const others = items.slice(CHECKS_SHOWN);
  return [
    items.length > 0 && h("ul.checks", items.slice(0, CHECKS_SHOWN)),
    others.length > 0 &&
      h("details", h("summary", counted(others.length, "more check")), h("ul.checks", others)),
  ];
}

/**
 * @param {View.RunPage} page
 * @param {View.CaseResults} results
 * @param {Set<number>} hits
 */
export function trialsCell(page, results, hits) {
  const { tone, words } = page.table.kinds[results.kind];
  return [
    h(
      "p.tally",
      h(`b.${tone}`, words),
      h("span.muted", results.tally),
      results.failed_a_blocker && h("span.tag.bad", "failed a blocker"),
    ),
    squares(page, results, (number) => hits.has(number)),
  ];
}

/** @param {View.CaseResults} results */
export function usageCell({ cost, latency }) {
  return [cost, latency].map((figure) => figure && h("span.usage", figure.text));
}
