// Several targets side by side, from the data of views/run/targets.py and views/run/trade_off.py.

import { h } from "nofluke/lib/dom.js";
import { badge } from "nofluke/parts/basics.js";
import { gridLines, xAxis } from "nofluke/parts/charts.js";

/**
 * @param {View.TargetRowView} row
 * @param {View.Tick[]} ticks
 */
function spanOf({ span, gate_result }, ticks) {
  return (
    span &&
    h(
      `.span.${gate_result?.tone ?? "plain"}`,
      { "aria-hidden": "true" },
      h(
        ".track",
        h(".range", { style: { "--at": span.low, "--to": span.high } }),
        h(".dot", { style: { "--at": span.at } }),
      ),
      xAxis(ticks), // for a phone, where the table has no head
    )
  );
}

/** @param {View.TargetsView} view */
function targetTable({ measure, cost_heading, change_heading, ticks, rows }) {
  const hasGates = rows.some((row) => row.gate_result);
  /** @type {(label: string, style: string, content: Child) => Child} */
  const cell = (label, style, content) => h("td", { "data-label": label, class: style }, content);
  /** @type {(label: string, style?: string) => Child} */
  const heading = (label, style) => h("th", { scope: "col", class: style }, label);
  /** @param {View.TargetRowView} row */
  const targetRow = (row) =>
    h(
      "tr",
      h("th", { scope: "row" }, row.name),
      cell(
        measure,
        "quality",
        h(
          ".beside",
          h(
            "div",
            h("b", row.value),
            row.details.map((detail) => h("p.muted", detail)),
          ),
          spanOf(row, ticks),
        ),
      ),
      cell(cost_heading, "amount", row.cost),
      cell("Typical latency", "amount", row.latency),
      change_heading && cell(change_heading, "change", row.change && badge(row.change)),
      hasGates &&
        cell("Requirements", "gate-result", [
          row.gate_result && badge(row.gate_result),
          row.unmet_gates && h("p.muted", row.unmet_gates),
        ]),
    );
  const head = h(
    "tr",
    heading("Target"),
    h("th.quality", { scope: "col" }, h(".beside", h("div", measure), xAxis(ticks))),
    heading(cost_heading, "amount"),
    heading("Typical latency", "amount"),
    change_heading && heading(change_heading),
    hasGates && heading("Requirements"),
  );
  return h(
    "table.stacks.targets",
    { "aria-label": "Key figures" },
    h("thead", head),
    h("tbody", rows.map(targetRow)),
  );
}

/**
 * A line from each point to its name, which starts at 106% of the plot's width.
 * @param {View.TargetPoint[]} points
 */
function leaders(points) {
  /** @param {View.TargetPoint} point */
  const line = ({ x, y, label_y }) => h("polyline", { points: `${x},${1 - y} 1.06,${1 - label_y}` });
  return h(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" },
    points.map(line),
  );
}

/** @param {View.TargetPoint} point */
function marks({ name, amount, text, badge: status, x, y, low, high, label_y }) {
  return [
    h(`.whisker.${status.tone}`, { style: { "--at": x, "--y": low, "--to": high } }),
    h(
      `span.marker.${status.tone}`,
      { style: { "--at": x, "--y": y }, role: "img", title: text, "aria-label": text },
      status.sign,
    ),
    h(
      "span.point-name",
      { style: { "--y": label_y }, title: name, "aria-hidden": "true" },
      name,
      h("span", amount),
    ),
  ];
}

/** @param {View.TradeOffPlot} plot */
function tradeOff({ title, points, label_rows, x_title, x_ticks, y_ticks, legend, caption }) {
  return h(
    "figure.card.chart.trade-off",
    h(
      "figcaption",
      h("h2", title),
      h(
        ".legend",
        legend.map((status) => badge(status)),
      ),
    ),
    h(".plot", { style: { "--rows": label_rows } }, gridLines(y_ticks), leaders(points), points.map(marks)),
    xAxis(x_ticks),
    h("p.axis-title", x_title),
    h("p.muted", caption),
  );
}

/** @param {View.TargetsView | null} view */
export function targets(view) {
  return (
    view && [
      h(".card.flush", targetTable(view)),
      view.notes.map((note) => h("p.muted", note)),
      view.plot && tradeOff(view.plot),
    ]
  );
}
