// The dialog that shows the trial which the address names.

import { adjust, chosen, go } from "nofluke/lib/address.js";
import { h } from "nofluke/lib/dom.js";
import { digits } from "nofluke/lib/words.js";
import { badge, muted, whenLoaded } from "nofluke/parts/basics.js";
import { trialSet } from "nofluke/run/failures.js";
import { squares } from "nofluke/trial/links.js";
import { isVaried, letterAt, placeOf, trialKey, trialName } from "nofluke/trial/places.js";
import { trialView } from "nofluke/trial/view.js";

/** @import { Place } from "nofluke/trial/places.js" */

// What a reader came to see, in order of preference.
const POINTS_OF_INTEREST = ["mark", ".call.blamed", ".turn.failed", ".call.failed"];
/** @type {Record<string, number>} */
const ARROW_STEPS = { ArrowLeft: -1, ArrowRight: 1 };

function close() {
  go({ trial: null, among: null });
}

/** @param {HTMLElement} body */
function showPointOfInterest(body) {
  const found = POINTS_OF_INTEREST.map((selector) => body.querySelector(selector)).find(Boolean);
  const isOutOfSight = found && found.getBoundingClientRect().bottom > innerHeight;
  if (isOutOfSight) found.scrollIntoView({ block: found.tagName === "MARK" ? "center" : "start" });
}

/**
 * The trials that Previous and Next step through: a failure group's, a pattern's, or else the case's.
 * @param {View.RunPage} page
 * @param {Place} place
 */
function sequenceOf(page, { key, results }) {
  const set = trialSet(page, chosen("among"));
  const keys = set
    ? set.trials.map(String)
    : (results.trials ?? []).map((number) => trialKey(results, number));
  const position = keys.indexOf(key);
  return {
    length: keys.length,
    title: set && position >= 0 && `${digits(position + 1)} of ${digits(keys.length)} where ${set.title}`,
    /** @param {number} steps */
    move: (steps) => adjust({ trial: keys.at((position + steps) % keys.length) }),
  };
}

/**
 * The case's other trials, for each target.
 * @param {View.RunPage} page
 * @param {Place} place
 */
function otherTrials(page, { key, caseId, results: own }) {
  const inTable = own.run ? [own] : (page.table.rows.find((row) => row.id === caseId)?.results ?? [own]);
  const ofEachTarget = isVaried(page, own) && !inTable.includes(own) ? [...inTable, own] : inTable;
  if (ofEachTarget.length === 1 && own.letters.length === 1) return null;
  return ofEachTarget.map((results) =>
    h(
      ".other-trials",
      ofEachTarget.length > 1 && h("span.muted", results.target),
      squares(page, results, (number) => trialKey(results, number) === key),
    ),
  );
}

/**
 * @param {RunContext} context
 * @param {Place} place
 */
function content({ page, trials, controls }, place) {
  const { key, caseId, results, position } = place;
  const loaded = trials.trial(place);
  const sequence = sequenceOf(page, place);
  const namesTarget = page.table.columns.length > 1 || results.run || isVaried(page, results);
  const about = [trialName(results, position), namesTarget && results.target, loaded.value?.usage];
  /** @type {(words: string, steps: number) => Child} */
  const stepButton = (words, steps) =>
    h("button", { type: "button", onclick: () => sequence.move(steps) }, words);
  const body = {
    key: `${key} ${Boolean(loaded.value)}`,
    tabindex: 0,
    role: "group",
    "aria-label": "The trial",
  };
  return [
    h(
      ".dialog-head",
      h(
        "div",
        h("h2", { id: "trial-title" }, `Case ${caseId}`),
        h(
          "p.about",
          { role: "status" },
          badge(page.table.letters[letterAt(place)]),
          about.filter(Boolean).join(" · "),
        ),
      ),
      h(
        ".actions",
        sequence.length > 1 && [stepButton("Previous", -1), stepButton("Next", 1)],
        h("button", { type: "button", onclick: close, autofocus: true }, "Close"),
      ),
      h(".wide", muted(sequence.title || ""), otherTrials(page, place)),
      controls && h(".wide.actions", controls.forCase(caseId, results.run ?? page.run)),
    ),
    h(
      ".sheet",
      { ...body, created: showPointOfInterest },
      whenLoaded(loaded, (trial) => trialView(trial, chosen("q").trim(), trials.filesOf(place))),
    ),
  ];
}

function unknownTrial() {
  return h(
    ".dialog-head",
    h(
      "div",
      h("h2", { id: "trial-title" }, "This trial cannot be shown"),
      muted("It is held back, or is not on this page."),
    ),
    h("button", { type: "button", onclick: close, autofocus: true }, "Close"),
  );
}

/** @param {RunContext} context */
export function trialDialog(context) {
  const key = chosen("trial");
  const place = key ? placeOf(context.page, key) : undefined;
  /** @param {HTMLDialogElement} dialog */
  const drawn = (dialog) => {
    if (!key) return dialog.close();
    if (dialog.open) {
      // The focus may have been in the trial that was just replaced.
      if (!dialog.contains(document.activeElement)) dialog.focus();
      return;
    }
    dialog.showModal();
    showPointOfInterest(dialog);
  };
  /** @type {Attributes} */
  const listeners = {
    oncancel: close,
    onclick: (event) => {
      if (event.target === event.currentTarget) close(); // on the backdrop
    },
    onkeydown: (event) => {
      const isPlainArrow = event.key in ARROW_STEPS && !event.altKey && !event.metaKey && !event.shiftKey;
      if (place && isPlainArrow) sequenceOf(context.page, place).move(ARROW_STEPS[event.key]);
    },
  };
  return h(
    "dialog",
    { "aria-labelledby": key && "trial-title", tabindex: -1, drawn, ...listeners },
    key && (place ? content(context, place) : unknownTrial()),
  );
}
