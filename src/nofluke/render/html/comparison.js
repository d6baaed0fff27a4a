function changeRows(found, unit, changeUnit) {
  const parts = [["Overall", found], ["Tuned cases", found.tuned], ["Held-back cases", found.held_back],
    ...found.slices.map((slice) => [`${slice.field}: ${slice.name}`, slice]).sort(([, a], [, b]) => a.difference - b.difference)]
    .filter(([, part]) => part?.difference != null);
  const ends = axis([0, ...parts.flatMap(([, part]) => [part.difference, part.low, part.high])]);
  return parts.map(([name, part], i) => {
    const change = { ...part, value: part.difference };
    const values = when(part.baseline_value != null && part.candidate_value != null, () => `${UNITS[unit](part.baseline_value)} to ${UNITS[unit](part.candidate_value)}: `);
    return h(".measure",
      h("div", h("h3", name, badge(part.verdict)), h("p.muted", values, `${figureText(change, changeUnit)}, on ${count(part.cases, "case")}`)),
      interval(change, { limit: 0, unit: changeUnit, tone: MARKS[part.verdict][0], ends, limitName: "no change", hatched: false, labelled: !i }));
  });
}

function sideBySide(source, found, change, unit, isOpen) {
  const sides = h(".pairs");
  const draw = () => fill(sides, ["baseline", "candidate"].map((side, i) => h("div",
    h("h4", found[side]),
    change.trials[i] ? excerpt(source, ...change.trials[i]) : h("p.muted", "This output is held back, or was not kept."))));
  return h("details", { open: isOpen, ontoggle: () => sides.firstChild ?? draw() },
    h("summary", h("b", change.id), h("span.muted", ` ${UNITS[unit](change.baseline)} to ${UNITS[unit](change.candidate)}`)), sides);
}

function movers(source, found, unit, lost) {
  const [changes, total] = [found.changes.filter((change) => change.lost === lost), lost ? found.regressed : found.improved];
  const [drawn, rest] = [(change, i) => sideBySide(source, found, change, unit, lost && i < 2), changes.slice(5)];
  return when(total, () => h(".card",
    h("h3", `${count(total, "case")} ${lost ? "got worse" : "improved"}`),
    changes.slice(0, 5).map(drawn),
    when(rest.length, () => h("details", h("summary", `${rest.length} more${total > changes.length ? `, of ${total - 5}` : ""}`), rest.map((change) => drawn(change, 9))))));
}

function comparison(source, found) {
  const isRate = found.metric === "pass_rate";
  const [unit, changeUnit] = isRate ? ["rate", "points"] : ["number", "number"];
  return section(`${found.candidate} against ${found.baseline}${isRate ? "" : `: ${found.metric}`}`,
    when(isRate, () => h("p.muted", "Over every check, blockers included. Changes are in percentage points.")),
    h(".card.flush", found.difference == null ? h("p.measure", "There is no evidence to compare.") : changeRows(found, unit, changeUnit)),
    movers(source, found, unit, true),
    movers(source, found, unit, false),
    when(found.distribution, () => h(".card", histograms(found.distribution, [found.baseline, found.candidate], unit,
      isRate ? "Share of cases at each pass rate" : "Share of trials at each score"))));
}
