// A classifier's labels, from the data of views/run/labels.py and label_changes.py.

import { h } from "nofluke/lib/dom.js";
import { digits } from "nofluke/lib/words.js";
import { badge, factList, fold, muted, table } from "nofluke/parts/basics.js";
import { linksTo } from "nofluke/run/failures.js";
import { toTrial } from "nofluke/trial/links.js";

const LABELS_LISTED = 10;
const MOST_LETTERS_SIDE_BY_SIDE = 70; // with more, the matrix's column names are turned on their side

/** @typedef {Map<string | null | undefined, View.TrialSet>} TrialSets by id */

/**
 * A table whose first rows are shown, and whose others are in a fold.
 * @param {string} id of the fold
 * @param {string} label
 * @param {string[]} head
 * @param {Child[][]} rows
 */
function foldedTable(id, label, head, rows) {
  const others = rows.slice(LABELS_LISTED);
  const otherRows = () => table(`${label}, continued`, head, others);
  return h(
    ".card.flush.label-figures",
    table(label, head, rows.slice(0, LABELS_LISTED)),
    others.length > 0 && h(".more-labels", fold(id, `${digits(others.length)} more`, otherRows)),
  );
}

/** @param {View.LabelRow} row */
function labelCells({ cells: [name, precision, recall, f1Text, cases], f1, f1_low, f1_high }) {
  const track = h(
    ".track.plain",
    { "aria-hidden": "true" },
    h(".range", { style: { "--at": f1_low, "--to": f1_high } }),
    h(".dot", { style: { "--at": f1 } }),
  );
  return [name, precision, recall, h(".with-track", h("span", f1Text), track), cases];
}

/**
 * @param {View.MixUpView} mixUp
 * @param {TrialSets} sets
 */
function mixUpRow({ mistake, counts, example, trials }, sets) {
  const set = sets.get(trials);
  return h(
    ".row.failure-group",
    h("div", h("h4", mistake), h("p", counts), set && linksTo(set)),
    factList(example, "excerpt.brief"),
  );
}

/**
 * @param {View.MatrixCell | undefined} cell
 * @param {string} title what a pointer on the cell shows
 * @param {TrialSets} sets
 */
function matrixCell(cell, title, sets) {
  if (!cell) return h("td");
  const set = sets.get(cell.trials);
  const link =
    set && h("a", { ...toTrial(set.trials[0], set.id), "aria-label": `${cell.text}: ${title}` }, cell.text);
  return h(
    cell.is_right ? "td.good" : "td.bad",
    { title, style: { "--share": cell.share } },
    link || cell.text,
  );
}

/**
 * @param {View.Matrix} matrix
 * @param {TrialSets} sets
 */
function matrixTable({ title, columns, rows }, sets, isLarge = false) {
  /** @param {View.MatrixRow} row */
  const row = ({ label, cells }) => {
    const byColumn = new Map(cells.map((cell) => [cell.column, cell]));
    return h(
      "tr",
      h("th", { scope: "row", title: label }, h("span", label)),
      columns.map((answer, column) =>
        matrixCell(byColumn.get(column), `expected ${label}, answered ${answer}`, sets),
      ),
    );
  };
  const hasShortNames = columns.join("").length <= MOST_LETTERS_SIDE_BY_SIDE;
  const headings = columns.map((answer) => h("th", { scope: "col", title: answer }, h("span", answer)));
  return h(
    ".matrix",
    {
      class: isLarge ? "large" : hasShortNames && "short-names",
      role: "region",
      "aria-label": title,
      tabindex: 0,
    },
    h("table", h("thead", h("tr", h("td", "Expected ↓ Answered →"), headings)), h("tbody", rows.map(row))),
  );
}

/**
 * @param {string} id tells its folds from those of other views
 * @param {View.LabelsView} view
 */
function details(id, { title, head, labels, mix_ups, matrix, whole_matrix, sets: allSets }) {
  /** @type {TrialSets} */
  const sets = new Map(allSets.map((set) => [set.id, set]));
  /** @param {View.Matrix} each */
  const named = (each) => ({ ...each, title: `${title}: ${each.title}` });
  return [
    h("h3.subheading", labels.length > 1 ? "Each label, the weakest first" : "The label"),
    foldedTable(`${id} labels`, title, head, labels.map(labelCells)),
    muted(
      "Precision is how often a label is right when it is given, and recall is how many of its cases get it. " +
        "F1 balances the two. Each has its interval beside it.",
    ),
    mix_ups.length > 0 && [
      h("h3.subheading", "Commonest mix-ups"),
      h(
        ".card.flush",
        mix_ups.map((mixUp) => mixUpRow(mixUp, sets)),
      ),
    ],
    h("h3.subheading", matrix.title),
    h(
      ".card",
      matrixTable(named(matrix), sets),
      muted(`Each cell counts trials.${sets.size > 0 ? " An underlined number opens them." : ""}`),
      whole_matrix &&
        fold(`${id} matrix`, whole_matrix.title, () => [
          muted("Scroll sideways and down for the rest."),
          matrixTable(named(whole_matrix), sets, true),
        ]),
    ),
  ];
}

/** @param {View.RunPage} page */
export function labels({ run, labels: views }) {
  return views.map((view) => {
    const id = `${run} ${view.title}`;
    return [
      h("h2", view.title),
      h(".card.macro-figures", factList(view.macro_figures), muted(view.size)),
      views.length > 1 ? fold(id, "Each label, and the mix-ups", () => details(id, view)) : details(id, view),
    ];
  });
}

/**
 * The labels that moved from the baseline.
 * @param {string} id tells its fold from those of other comparisons
 * @param {View.LabelChangesView} view
 */
export function labelChanges(id, { summary, rows, others }) {
  const cells = rows.map(({ label, badge: status, figures, note }) => [
    label,
    ...figures,
    [badge(status), muted(note)],
  ]);
  return [
    h("h3.subheading", "Labels that moved"),
    h("p", summary),
    rows.length > 0 &&
      foldedTable(
        `${id} ${summary}`,
        `${id}: ${summary}`,
        ["Label", "Precision", "Recall", "F1", "Change"],
        cells,
      ),
    muted(others),
  ];
}
