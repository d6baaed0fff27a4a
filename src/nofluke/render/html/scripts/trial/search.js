// The texts of a trial that a search looks in. views/trial/search.py looks in the same places, on the server.
// The system prompt is skipped, since every trial would match it.

import { holdsEitherWay, withoutEscapes } from "nofluke/parts/highlight.js";

/** @typedef {{ where: string, text: string }} Searched */

/**
 * @param {string} where
 * @param {(string | undefined)[]} texts
 * @returns {Searched[]}
 */
function within(where, ...texts) {
  return texts.flatMap((text) => (text ? [{ where, text }] : []));
}

/** @param {View.StepView} step */
export function textsOfStep({ kind, name, text, parts = [] }) {
  if (kind === "instructions") return [];
  if (kind === "tool") return within(`the call of ${name}`, name, ...parts.map((part) => part.text.raw));
  return within(kind === "user" ? "a user's message" : "a reply", text?.raw);
}

/** @param {View.TrialView} trial */
function searchedTexts({ output, input, expected, notices = [], results = [], turns = [], ...trial }) {
  return [
    ...within("the output", output?.raw),
    ...within("the input", input?.raw),
    ...within("the expected answer", expected?.raw),
    ...within("a reason", ...notices, ...results.map((result) => result.reason)),
    ...turns.flatMap((turn) => turn.steps.flatMap(textsOfStep)),
    ...(trial.documents ?? []).flatMap(({ title, text, metadata }) =>
      within("a document", title, text.raw, metadata),
    ),
    ...(trial.sections ?? []).flatMap(({ title, text }) => within(`the ${title.toLowerCase()}`, text.raw)),
  ];
}

/**
 * @param {View.TrialView} trial
 * @param {string} query
 */
export function firstMatch(trial, query) {
  return searchedTexts(trial).find(({ text }) => holdsEitherWay(text, query));
}

/** Each trial's texts in lower case, since a file may search thousands. @type {WeakMap<View.TrialView, string>} */
const lowerCaseTexts = new WeakMap();

/**
 * @param {View.TrialView} trial
 * @param {string} query
 */
export function hasMatch(trial, query) {
  let texts = lowerCaseTexts.get(trial);
  if (texts === undefined) {
    const written = searchedTexts(trial)
      .map(({ text }) => text)
      .join("\n"); // a query has no line break
    const drawn = withoutEscapes(written);
    texts = (drawn === written ? written : `${written}\n${drawn}`).toLowerCase();
    lowerCaseTexts.set(trial, texts);
  }
  return texts.includes(query.toLowerCase());
}
