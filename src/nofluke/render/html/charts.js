// The charts. They are drawn here, in SVG and CSS, because the page may load no library.

// The ends of an axis that holds these values with some room, within the bounds.
function axis(values, least = -Infinity, most = Infinity) {
  const known = values.filter((value) => value != null);
  const [low, high] = [Math.min(...known), Math.max(...known)];
  const room = (high - low) * 0.15 || Math.abs(high) * 0.1 || 0.1;
  return [Math.max(least, low - room), Math.min(most, high + room)];
}

// A function that maps the values of an axis onto the positions between `from` and `to`.
const scale = ([low, high], from, to) => (value) => from + ((value - low) / (high - low || 1)) * (to - from);
const chartWidth = () => Math.max(260, Math.min(900, document.documentElement.clientWidth - 80));

function figureText({ value, low, high }, unit) {
  const text = UNITS[unit];
  return text(value) + (unit === "points" ? " points" : "") + (low == null || high == null ? "" : ` (${text(low)} to ${text(high)})`);
}

// An estimate and its interval against a limit. The side that falls short is hatched.
function interval(estimate, { limit, unit, tone, ends, limitName = "limit", isMaximum = false, hatched = true, labelled = true }) {
  const { value, low, high } = estimate;
  const x = scale(ends ?? axis([value, low, high, limit], ...(unit === "rate" ? [0, 1] : [])), 0, 100);
  const at = (from, to = from) => ({ style: { left: `${x(from)}%`, width: to === from ? "" : `${x(to) - x(from)}%` } });
  const shortfall = isMaximum ? { left: `${x(limit)}%`, right: 0 } : { left: 0, width: `${x(limit)}%` };
  const limitText = limitName === "limit" ? `limit ${UNITS[unit](limit)}` : limitName;
  let limitLabel = "span"; // near an end of the track, the label moves inwards
  if (x(limit) > 80) limitLabel = "span.before";
  if (x(limit) < 20) limitLabel = "span.after";
  return h(`.interval.${tone}`, { role: "img", "aria-label": `${figureText(estimate, unit)}, ${limitText}` },
    h(".track",
      when(hatched, () => h(".shortfall", { style: shortfall })),
      when(low != null && high != null, () => h(".range", at(low, high))),
      h(".limit", at(limit), when(labelled, () => h(limitLabel, limitText))),
      h(".dot", at(value))));
}

// An SVG with a labelled horizontal rule at each tick, and the marks on top.
function frame(label, width, height, y, ticks, format, ...marks) {
  return h("svg.chart", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label },
    ticks.map((tick) => [
      h("line.rule", { x1: 52, x2: width, y1: y(tick), y2: y(tick) }),
      h("text", { x: 44, y: y(tick) + 4, "text-anchor": "end" }, format(tick))]),
    marks);
}

// Points have value, and may have low, high, mark (a change, numbered below the chart) and title.
function lineChart(label, points, { unit, limit, first, last, xs = points.map((_, i) => i) }) {
  const [width, height] = [chartWidth(), 200];
  const ends = axis([limit, ...points.flatMap((p) => [p.value, p.low, p.high])], ...(unit === "rate" ? [0, 1] : []));
  const [x, y] = [scale([xs[0], xs.at(-1)], 66, width - 14), scale(ends, height - 28, 26)];
  const path = (side) => points.map((p, i) => `${x(xs[i])},${y(p[side] ?? p.value)}`);
  return frame(label, width, height, y, [ends[0], (ends[0] + ends[1]) / 2, ends[1]], UNITS[unit],
    h("polygon.band", { points: [...path("high"), ...path("low").reverse()].join(" ") }),
    when(limit != null, () => [
      h("line.threshold", { x1: 52, x2: width, y1: y(limit), y2: y(limit) }),
      h("text", { x: width - 2, y: y(limit) - 6, "text-anchor": "end" }, `limit ${UNITS[unit](limit)}`)]),
    h("polyline.line", { points: path("value").join(" ") }),
    points.map((p, i) => [
      when(p.mark, () => [
        h("line.change", { x1: x(xs[i]), x2: x(xs[i]), y1: 18, y2: height - 28 }),
        h("text.strong", { x: x(xs[i]), y: 12, "text-anchor": "middle" }, p.mark)]),
      when(p.title, () => h("circle.point", { cx: x(xs[i]), cy: y(p.value), r: 4 }, h("title", p.title)))]),
    h("text", { x: 52, y: height - 6 }, first),
    h("text", { x: width, y: height - 6, "text-anchor": "end" }, last));
}

// Two distributions: the baseline's bars are outlined, and the candidate's are filled.
function histograms({ low, high, shares }, names, unit, about) {
  const [width, height, top] = [chartWidth(), 150, Math.max(...shares.flat())];
  const [step, y] = [(width - 56) / shares[0].length, scale([0, top], height - 24, 10)];
  const bars = shares.map((side, s) => side.map((share, i) =>
    h(s ? "rect.after" : "rect.before", { x: 56 + step * (i + 0.08 + 0.42 * s), width: step * 0.38, y: y(share), height: y(0) - y(share) })));
  return h("figure",
    frame(about, width, height, y, [0, top], UNITS.rate, bars,
      h("text", { x: 56, y: height - 6 }, UNITS[unit](low)),
      h("text", { x: width, y: height - 6, "text-anchor": "end" }, UNITS[unit](high))),
    h("figcaption", `${about}: `, h("span.swatch.before"), names[0], h("span.swatch.after"), names[1]));
}

// One metric over runs. Each run in which something changed is numbered, and explained below the chart.
function trendChart(label, runs, valueOf, options) {
  const changes = runs.filter((run) => run.changed.length);
  const points = runs.map((run) => {
    const estimate = valueOf(run);
    return { ...estimate, mark: changes.includes(run) && `${changes.indexOf(run) + 1}`, title: `${date(run.started)}: ${figureText(estimate, options.unit)}` };
  });
  return h("figure",
    lineChart(`${label}: ${points.map((p) => UNITS[options.unit](p.value)).join(", ")}`, points,
      { ...options, first: date(runs[0].started), last: date(runs.at(-1).started) }),
    when(changes.length, () => h("figcaption", "Changed: ", changes.map((run, i) => h("span.change-note", h("b", `${i + 1}`), ` ${run.changed.join(", ")}`)))));
}
