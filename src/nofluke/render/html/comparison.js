// A candidate against its baseline, from the data of views/comparison_view.py. Start at comparison, at the end.

const [CHANGES_LISTED, LOSSES_OPENED] = [5, 2];

// The change overall and in each part, all on one axis, with the worst slice first.
function changeRows(compared, unit, changeUnit) {
  const parts = [["Overall", compared], ["Tuned cases", compared.tuned], ["Held-back cases", compared.held_back],
    ...compared.slices.map((slice) => [`${slice.field}: ${slice.name}`, slice]).sort(([, a], [, b]) => a.difference - b.difference)]
    .filter(([, part]) => part?.difference != null);
  const ends = axis([0, ...parts.flatMap(([, part]) => [part.difference, part.low, part.high])]);
  return parts.map(([name, part], i) => {
    const change = { ...part, value: part.difference };
    const values = when(part.baseline_value != null && part.candidate_value != null, () => `${UNITS[unit](part.baseline_value)} to ${UNITS[unit](part.candidate_value)}: `);
    const mayBeChance = part.stands_out === false && part.verdict !== "not established";
    return h(".measure",
      h("div", h("h3", name, badge(part.verdict)), h("p.muted", values, `${figureText(change, changeUnit)}, on ${count(part.cases, "case")}`),
        when(mayBeChance, () => h("p.muted", "Among this many slices, that could be chance."))),
      interval(change, { limit: 0, unit: changeUnit, tone: MARKS[part.verdict][0], ends, limitName: "no change", hatched: false, labelled: !i }));
  });
}

// One case's outputs from both sides. They are fetched only when the reader opens it.
function sideBySide(source, compared, change, unit, isOpen) {
  const sides = h(".pairs");
  const draw = () => fill(sides, ["baseline", "candidate"].map((side, i) => h("div",
    h("h4", compared[side]),
    change.trials[i] ? excerpt(source, ...change.trials[i]) : h("p.muted", "This output is held back, or was not kept."))));
  return h("details", { open: isOpen, ontoggle: () => sides.firstChild ?? draw() },
    h("summary", h("b", change.id), h("span.muted", ` ${UNITS[unit](change.baseline)} to ${UNITS[unit](change.candidate)}`)), sides);
}

// What follows the number of cases in a group's heading, by the group's finding.
const GROUP_HEADINGS = {
  shown: (lost) => (lost ? "got worse" : "improved"),
  "part of the drop": () => "behind much of the drop, though any one fall could be chance",
  "too few trials": (lost) => `${lost ? "got worse" : "did better"}, on too few trials to rule out chance`,
};

function changedCases(source, compared, unit, { lost, finding, total, changes }) {
  const draw = (change, isOpen) => sideBySide(source, compared, change, unit, isOpen);
  const rest = changes.slice(CHANGES_LISTED);
  return h(".card",
    h("h3", `${count(total, "case")} ${GROUP_HEADINGS[finding](lost)}`),
    changes.slice(0, CHANGES_LISTED).map((change, i) => draw(change, lost && i < LOSSES_OPENED)),
    when(rest.length, () => h("details", h("summary", `${rest.length} more${total > changes.length ? `, of ${total - CHANGES_LISTED}` : ""}`), rest.map((change) => draw(change, false)))));
}

function comparison(source, compared) {
  const isRate = compared.metric === "pass_rate";
  const [unit, changeUnit] = isRate ? ["rate", "points"] : ["number", "number"];
  return section(`${compared.candidate} against ${compared.baseline}${isRate ? "" : `: ${compared.metric}`}`,
    when(isRate, () => h("p.muted", "Over every check, blockers included. Changes are in percentage points.")),
    h(".card.flush", compared.difference == null ? h("p.measure", "There is no evidence to compare.") : changeRows(compared, unit, changeUnit)),
    compared.groups.map((group) => changedCases(source, compared, unit, group)),
    when(compared.within_chance, () => h("p.muted", `${count(compared.within_chance, compared.groups.length ? "other case" : "case")} moved within chance.`)),
    when(compared.distribution, () => h(".card", histograms(compared.distribution, [compared.baseline, compared.candidate], unit,
      isRate ? "Share of cases at each pass rate" : "Share of trials at each score"))));
}
