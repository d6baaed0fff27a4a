// How each field of an extractor did, from the data of views/run/fields.py.

import { h } from "nofluke/lib/dom.js";
import { digits } from "nofluke/lib/words.js";
import { fold, muted, table } from "nofluke/parts/basics.js";
import { intervalChart } from "nofluke/parts/charts.js";
import { toTrial } from "nofluke/trial/links.js";

const HEAD = ["Field", "Right", "Interval", "Missing", "Invented", "Wrong", "Example"];

/**
 * A zero is left blank, so that the mistakes stand out.
 * @param {number} trials
 */
function count(trials) {
  return trials > 0 && digits(trials);
}

/** @param {View.FieldRow} row */
function cells({ name, trials, chart, missing, invented, wrong, example }) {
  return [
    name,
    [chart && h("p.estimate", chart.text), muted(trials)],
    chart && intervalChart(chart),
    count(missing),
    count(invented),
    count(wrong),
    example && h("a.case-link", toTrial(example.trial), example.case),
  ];
}

/** @param {View.FieldsView} view */
function fieldsCard({ title, starts_open, rows, more_rows, more_title }) {
  const moreTable = () => table(`More fields of ${title}`, HEAD, more_rows.map(cells));
  const tables = () => [
    table(`Fields of ${title}`, HEAD, rows.map(cells)),
    more_rows.length > 0 && fold(`more-fields:${title}`, more_title, moreTable),
  ];
  return h(".card.fields", fold(`fields:${title}`, h("b", title), tables, starts_open));
}

/** @param {View.RunPage} page */
export function fields(page) {
  return (
    page.fields.length > 0 && [
      h("h2", "Fields"),
      muted("The weakest come first. Counts are of trials, and one trial can make several kinds of mistake."),
      page.fields.map(fieldsCard),
    ]
  );
}
