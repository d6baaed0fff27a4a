// Places charts whose positions, from 0 to 1, and labels come from views/parts/charts.py.
// Marks are elements that CSS places by their variables, so a chart fits any width, and its text keeps its size.

import { h } from "nofluke/lib/dom.js";
import { dateAndTime } from "nofluke/lib/words.js";
import { badge, muted } from "nofluke/parts/basics.js";

const MOST_LARGE_POINTS = 24;

/** @param {View.Tick[]} ticks */
export function xAxis(ticks) {
  const labels = ticks.map(({ at, label }) => h("span", { style: { "--at": at } }, label));
  return h(".x-axis", { "aria-hidden": "true" }, labels);
}

/** @param {View.Tick[]} ticks */
export function gridLines(ticks) {
  return ticks.map(({ at, label }) =>
    h(".grid-line", { style: { "--at": at }, "aria-hidden": "true" }, h("span", label)),
  );
}

/**
 * An estimate and its interval. The side of the limit that falls short is hatched.
 * @param {View.IntervalChart} chart
 */
export function intervalChart({ text, tone, at, low, high, limit, bad_side, ticks }) {
  const hasInterval = low !== undefined && high !== undefined;
  const track = h(
    ".track",
    limit && bad_side && h(`.hatched.${bad_side}`, { style: { "--at": limit.at } }),
    hasInterval && h(".range", { style: { "--at": low, "--to": high } }),
    limit && h(".limit", { style: { "--at": limit.at } }, h("span", limit.label)),
    h(".dot", { style: { "--at": at } }),
  );
  // The line's label alone, such as "no change", would be heard as the finding.
  const description = limit ? `${text}, beside a line marked "${limit.label}"` : text;
  return h(`.interval.${tone}`, { role: "img", "aria-label": description }, track, xAxis(ticks));
}

/**
 * A bar whose length is a share of its track.
 * @param {number} share
 * @param {View.Badge["tone"]} tone
 */
export function shareBar(share, tone) {
  return h(`.share.${tone}`, { "aria-hidden": "true" }, h("div", { style: { "--at": share } }));
}

/** @param {View.Point[]} points */
function lineAndBand(points) {
  /** @param {(point: View.Point) => number} heightOf */
  const path = (heightOf) => points.map((point) => `${point.x},${1 - heightOf(point)}`);
  const band = [
    ...path((point) => point.high ?? point.y),
    ...path((point) => point.low ?? point.y).reverse(),
  ];
  return h(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none", "aria-hidden": "true" },
    h("polygon", { points: band.join(" ") }),
    h("polyline", { points: path((point) => point.y).join(" ") }),
  );
}

/**
 * @param {View.Point} point
 * @param {((run: string) => string) | undefined} linkToRun
 */
function marker({ x, y, text, badge: status, is_apart, note, run, time }, linkToRun) {
  const title = time ? `${dateAndTime(time)}. ${text}` : text;
  const href = run && linkToRun?.(run);
  const attributes = {
    style: { "--at": x, "--y": y },
    title,
    "aria-label": title,
    class: is_apart && "apart",
  };
  return [
    note ? h(".note-line", { style: { "--at": x }, "aria-hidden": "true" }, h("b", `${note}`)) : null,
    status &&
      h(
        `${href ? "a" : "span"}.marker.${status.tone}`,
        { ...attributes, ...(href ? { href } : { role: "img" }) },
        status.sign,
      ),
  ];
}

/**
 * @param {View.LineChart} chart
 * @param {(run: string) => string} [linkToRun]
 */
export function lineChart(chart, linkToRun) {
  const { title, caption, points, y_ticks, x_title, x_ticks, limit, legend, notes } = chart;
  const ends = [points[0], points[points.length - 1]];
  const timeTicks = ends.map(({ x, time }) => ({ at: x, label: time ? dateAndTime(time) : "" }));
  /** @param {View.ChartNote} note */
  const noteItem = ({ text, time }) => h("li", time && h("span.muted", `${dateAndTime(time)}. `), text);
  return h(
    "figure.card.chart",
    h(
      "figcaption",
      h("h3", title),
      h(
        ".legend",
        limit && h("span", h("span.swatch.dashed"), limit.label),
        legend?.map((status) => badge(status)),
      ),
    ),
    h(
      ".plot",
      { class: points.length > MOST_LARGE_POINTS && "crowded" },
      gridLines(y_ticks),
      lineAndBand(points.filter((point) => !point.is_apart)),
      limit && h(".limit-line", { style: { "--at": limit.at } }),
      points.map((point) => marker(point, linkToRun)),
    ),
    xAxis(x_ticks ?? timeTicks),
    h("p.axis-title", x_title),
    muted(caption),
    notes && h("ol.chart-notes", notes.map(noteItem)),
  );
}

/**
 * The first series is outlined, and the second filled.
 * @param {View.Histogram} chart
 */
export function histogram({ title, series, x_title, x_ticks, y_ticks }) {
  /** @param {number} bin */
  const barsOf = (bin) =>
    series.map(({ name, bars }, side) =>
      h(`.bar-${side}`, { style: { "--y": bars[bin].height }, title: `${name}: ${bars[bin].text}` }),
    );
  const description = series.map(({ name, bars }) => `${name}: ${bars.map((bar) => bar.text).join(", ")}`);
  const legend = series.map(({ name }, side) => h("span", h(`span.swatch.bar-${side}`), name));
  return h(
    "figure.card.chart",
    h("figcaption", h("h3", title), h(".legend", legend)),
    h(
      ".plot.bins",
      { role: "img", "aria-label": description.join("; ") },
      gridLines(y_ticks),
      series[0].bars.map((_, bin) => h(".bin", barsOf(bin))),
    ),
    xAxis(x_ticks),
    h("p.axis-title", x_title),
  );
}
