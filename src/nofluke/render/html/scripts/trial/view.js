// One trial in full, from the data of views/trial/view.py.

import { h } from "nofluke/lib/dom.js";
import { badge } from "nofluke/parts/basics.js";
import { fileList } from "nofluke/parts/files.js";
import { highlighted, holdsEitherWay } from "nofluke/parts/highlight.js";
import { markedPair, richText, screenshot, titledText } from "nofluke/parts/text.js";
import { instructions, timeline, transcript } from "nofluke/trial/transcript.js";

const FEWEST_STEPS_IN_TIMELINE = 3;

/**
 * @param {View.ResultView} result
 * @param {string} query
 */
function resultItem({ check, badge: status, reason, is_blocker }, query) {
  const name = [h("b", check), is_blocker && h("span.tag", "blocker")];
  return h("li", badge(status), h("div", name, reason && h("p.verbatim", highlighted(reason, query))));
}

/**
 * The output, beside what was expected if the case says. An output that ends the transcript is not repeated.
 * @param {View.TrialView} trial
 * @param {View.StepView[]} steps
 * @param {string} query
 */
function outputView({ expected, output, difference }, steps, query) {
  const replies = steps.filter((step) => step.kind === "assistant");
  const isInTranscript = output !== undefined && replies.at(-1)?.text?.raw === output.raw;
  if (!expected) return !isInTranscript && titledText("Output", output, query);
  if (!difference)
    return h(".pair", titledText("Expected", expected, query), titledText("Output", output, query));
  const open = [expected, output].some((text) => text && holdsEitherWay(text.raw, query));
  return [
    markedPair("Expected", "Output", difference, "h3"),
    h(
      "details",
      { open },
      h("summary.muted", "Without the marks"),
      h(".pair", titledText("Expected", expected, query), titledText("Output", output, query)),
    ),
  ];
}

/**
 * @param {View.DocumentView} retrieved
 * @param {string} query
 */
function documentView({ title, text, metadata }, query) {
  return h(
    ".box",
    h("b", highlighted(title, query)),
    richText(text, query),
    metadata && h("code.muted", highlighted(metadata, query)),
  );
}

/**
 * @param {View.Section} section
 * @param {string} query
 */
function sectionView({ title, text, is_folded }, query) {
  if (!is_folded) return titledText(title, text, query);
  return h(
    "details",
    { open: holdsEitherWay(text.raw, query) },
    h("summary", title),
    h(".box", richText(text, query)),
  );
}

/**
 * @param {View.TrialView} trial
 * @param {string} query
 * @param {LoadFile} loadFile
 */
export function trialView(trial, query, loadFile) {
  const { notices, results, input, turns = [], documents, screenshots, sections } = trial;
  const steps = turns.flatMap((turn) => turn.steps);
  const opening = steps.find((step) => step.kind === "user");
  return [
    notices?.map((text) => h("p.notice", highlighted(text, query))),
    results &&
      h(
        "ul.results",
        results.map((result) => resultItem(result, query)),
      ),
    input?.raw !== opening?.text?.raw && titledText("Input", input, query),
    trial.attachments && [h("h3", "Attachments"), fileList(trial.attachments, loadFile)],
    outputView(trial, steps, query),
    fileList(trial.output_files, loadFile),
    steps.length > 0 && h("h3", opening ? "Conversation" : "Steps"),
    steps.length >= FEWEST_STEPS_IN_TIMELINE && timeline(turns),
    trial.instructions && instructions({ raw: trial.instructions }),
    transcript(turns, query, loadFile),
    documents && [h("h3", "Documents"), documents.map((retrieved) => documentView(retrieved, query))],
    screenshots && [h("h3", "Page"), screenshots.map(screenshot)],
    sections?.map((section) => sectionView(section, query)),
  ];
}
