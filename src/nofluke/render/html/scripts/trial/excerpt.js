// A trial in a few lines: what was asked, what was answered, and why it did not pass.

import { factList, whenLoaded } from "nofluke/parts/basics.js";

/** @import { Place } from "nofluke/trial/places.js" */

/**
 * @param {View.Excerpt} excerpt
 * @param {string} input the case's
 */
function lines({ output, why, opening, exchange }, input) {
  const said = exchange
    ? [
        { label: `Turn ${exchange.turn}`, text: exchange.asked },
        { label: "Reply", text: exchange.reply ?? "(none)" },
      ]
    : [
        { label: "Input", text: input || opening },
        { label: "Output", text: output === "" ? "(empty)" : output },
      ];
  return [...said, { label: "Why", text: why }].filter(({ text }) => text);
}

/**
 * @param {RunContext} context
 * @param {Place | undefined} place
 * @param {string} variedInput what a varied trial was given in place of its case's input
 */
export function excerpt({ page, trials }, place, variedInput = "") {
  if (!place) return null;
  const input = variedInput || (page.table.rows.find((row) => row.id === place.caseId)?.input ?? "");
  return whenLoaded(trials.excerpt(place), (loaded) => factList(lines(loaded, input), "excerpt"));
}
