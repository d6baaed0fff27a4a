// Lays out one run's page from the data of views/run_view.py. Start at reportView, at the end.
// A `source` fetches what the data leaves out: trial(run, number) and search(run, text). It may also give
// actions(row), the buttons for a case. standalone.js has one that reads the file, and web/app.js one that asks the server.

const MEANINGS = {
  ship: "Every requirement is met.",
  hold: "This version should not be released.",
  inconclusive: "The evidence does not show that this version can be released.",
  canary: "Nothing failed, and only chance leaves doubt. Release it to a small share of traffic, and watch.",
};

// The card at the top: the decision, and the gates that led to it.
function verdict({ report, headline, notices }) {
  const decidingGates = report.gates.filter((gate) => gate.status === (report.decision === "hold" ? "fail" : "inconclusive"));
  const [tone, sign] = MARKS[report.decision];
  const trials = Object.values(report.targets).reduce((sum, target) => sum + target.trials, 0);
  const reruns = Object.values(report.targets).reduce((sum, target) => sum + target.reruns, 0);
  const facts = { Owner: report.owner, Run: report.run, Started: date(report.started), Trials: trials.toLocaleString("en"),
    Reruns: when(reruns, () => reruns.toLocaleString("en")), Commit: report.origin.commit?.slice(0, 10) };
  return h(`.card.verdict.${tone}`,
    h("p.muted", headline),
    h("h1", h("span.sign", { "aria-hidden": "true" }, sign), report.decision.toUpperCase()),
    h("p.lead", MEANINGS[report.decision]),
    when(decidingGates.length, () => list(decidingGates.map((gate) =>
      (gate.plain ? targetPrefix(report, gate) + sentence(gate.plain) : `${gateName(report, gate)}: ${sentence(gate.reason)}`)))),
    when(!report.gates.length, () => h("p", "The suite sets no requirement.")),
    notices.map((line) => h("p.notice", line)),
    h("dl.facts", Object.entries(facts).map(([name, value]) => when(value, () => h("div", h("dt", name), h("dd", value))))));
}

const BLOCKERS = "blockers"; // the kind of the gate that the engine adds for them
// A gate is named after its target only where there are several candidates.
const targetPrefix = (report, gate) => (report.gates.some((other) => other.target !== gate.target) ? `${gate.target}: ` : "");
const gateName = (report, gate) => targetPrefix(report, gate) + gate.heading;

const rowsBehind = (data, gate) => gate.cases.map((id) => data.rows.find((row) => row.id === id && row.target === gate.target)).filter(Boolean);

// One gate: its reason, its weakest cases, and its figure against its limit. Its slices share its axis.
function gateView(source, data, gate) {
  const limit = gate.limit_is === "largest_drop" ? -gate.limit : gate.limit;
  const ends = axis([limit, ...[gate, ...gate.slices].flatMap((figures) => [figures.value, figures.low, figures.high])], ...(gate.unit === "rate" ? [0, 1] : []));
  const failsOnASlice = gate.slices.some((slice) => slice.status === "fail");
  // Where a slice fails the gate, the overall figure may be fine, so it is not drawn as a failure.
  const tone = (figures) => (figures === gate && failsOnASlice ? "plain" : MARKS[figures.status][0]);
  const options = { limit, ends, unit: gate.unit, isMaximum: gate.limit_is === "maximum", hatched: gate.limit_is != null };
  const bar = (figures) => when(figures.value != null && gate.limit != null, () =>
    h("div", interval(figures, { ...options, tone: tone(figures) }), h("p.figure", figureText(figures, gate.unit))));
  const rows = gate.status === "pass" ? [] : rowsBehind(data, gate).filter((row) => /[FES]/.test(row.cells) || Object.keys(row.scores).length);
  return [
    h(".measure",
      h("div", h("h3", gateName(data.report, gate), badge(gate.status)), h("p.muted", sentence(gate.reason)),
        when(gate.note, () => h("p.muted", gate.note)),
        when(rows.length, () => h("p.actions", h("span.muted", "Weakest cases"), rows.map((row) => caseLink(source, row))))),
      bar(gate)),
    when(gate.slices.length, () => h("details.slices", { open: failsOnASlice },
      h("summary", count(gate.slices.length, "slice")),
      h("p.muted", "One failing slice fails the requirement. Their intervals are widened, since one of many could look bad by chance."),
      gate.slices.map((slice) => h(".measure", h("h4", slice.name, badge(slice.status)), bar(slice))))),
  ];
}

function blockers(source, data) {
  const gates = data.report.gates.filter((gate) => gate.kind === BLOCKERS);
  return when(gates.length, () => section("Blockers",
    h("p.muted", "One failure here holds the release, whatever the averages say."),
    gates.map((gate) => h(".card.flush",
      h(".measure.whole", h("div", h("h3", gateName(data.report, gate), badge(gate.status)), h("p.muted", sentence(gate.reason)))),
      rowsBehind(data, gate).map((row) => h(".measure.whole",
        h("div", caseLink(source, row), when(row.worst != null, () => excerpt(source, row.run, row.worst)))))))));
}

// Each candidate's failures by check and reason code, the commonest first, and then what goes with them.
function failures(data) {
  return data.failures.map(({ title, groups, notes }) => section(title,
    h(".card.flush", groups.map((group) => h(".measure.whole", h("div",
      h("h3", group.cause),
      h("p", [`${group.trials} of ${group.cases}`, group.growth].filter(Boolean).join("; ")),
      h("p.muted", group.example),
      when(group.output, () => h("p.muted", `Output: ${group.output}`)))))),
    notes.map((line) => h("p", line))));
}

function checkRates({ check_rates, report }) {
  const several = Object.keys(report.targets).length > 1;
  return check_rates.map(({ target, rows, others }) => {
    const title = several ? `Checks of ${target}` : "Checks";
    return section(title, h(".card.flush", table(title, ["Check", "Pass rate", "Trials"], rows)), when(others, () => h("p.muted", `And ${others}.`)));
  });
}

// A chart for each metric of each target that has at least two runs to join.
function trends({ trend, report }) {
  const charts = [...Map.groupBy(trend, (run) => run.target)].filter(([target]) => target in report.targets).flatMap(([target, runs]) => {
    const metrics = [["Pass rate", "rate", (run) => ({ value: run.pass_rate, low: run.low, high: run.high })],
      ...Object.keys(runs.at(-1).scores).map((name) => [name, "number", (run) => ({ value: run.scores[name] })])];
    return metrics.map(([name, unit, valueOf]) => {
      const known = runs.filter((run) => valueOf(run).value != null);
      const label = Object.keys(report.targets).length > 1 ? `${target}: ${name}` : name;
      return when(known.length > 1, () => h(".card", h("h3", label), trendChart(label, known, valueOf, { unit })));
    });
  });
  return when(charts.some(Boolean), () => section("Over time", charts));
}

function judgeView(name, judge) {
  const matrix = judge.calibration;
  return h(".card.pairs",
    h("div", h("h3", name, badge(judge.standing)), h("p", withCode(sentence(judge.licence))),
      h("p.muted", `Of ${count(judge.answers, "answer")}, it passed ${judge.passed}, failed ${judge.failed} and left ${judge.uncertain + judge.unjudged} open.`),
      when(judge.corrected?.value != null, () => h("p.muted", `Corrected for its errors, the rate is ${figureText(judge.corrected, "rate")}.`))),
    when(matrix, () => table(`${name} against people`, ["Calibration", "Judge passed", "Judge failed"], [
      ["People passed", `${matrix.both_pass}`, count(matrix.false_alarms, "false alarm")],
      ["People failed", `${matrix.missed_failures} missed`, `${matrix.both_fail}`]])));
}

const MOST_JUDGES = 30;

function judges({ report }) {
  const several = Object.keys(report.targets).length > 1;
  const cards = Object.entries(report.targets).flatMap(([target, figures]) =>
    Object.entries(figures.judges).map(([name, judge]) => judgeView(several ? `${target}: ${name}` : name, judge)));
  return when(cards.length, () => section("Judges", cards.slice(0, MOST_JUDGES), when(cards.length > MOST_JUDGES, () => h("p.muted", `${cards.length - MOST_JUDGES} more are in the JSON report.`))));
}

// How a typical trial's cost moved from the baseline's, for each candidate where both are known.
function costChanges({ comparisons, report }) {
  // The cost is the same in each of a candidate's comparisons.
  const ofEachCandidate = [...Map.groupBy(comparisons, (compared) => compared.candidate).values()].map(([first]) => first);
  return ofEachCandidate.map(({ baseline, candidate, mean_cost: { baseline: before, candidate: after } }) => when(before != null && after != null, () => {
    const percent = Math.round(100 * (after / before - 1));
    const change = before ? ` (${percent < 0 ? "−" : "+"}${Math.abs(percent)}%)` : "";
    const isPartial = [baseline, candidate].some((name) => report.targets[name]?.trials_without_cost);
    return h("p", `${candidate} against ${baseline}: the cost of a typical trial went from ${UNITS.dollars(before)} to ${UNITS.dollars(after)}${change}${isPartial ? ", among the trials that have one" : ""}.`);
  }));
}

function usage(data) {
  const { report } = data;
  const figure = (value, unit) => {
    if (value == null) return "–";
    return unit ? UNITS[unit](value) : value.toLocaleString("en");
  };
  const tokens = (figures) => figure(figures.input_tokens == null ? null : figures.input_tokens + figures.output_tokens);
  const cost = (figures) => figure(figures.cost, "dollars") + (figures.cost != null && figures.trials_without_cost ? ` besides ${count(figures.trials_without_cost, "trial")} with no cost` : "");
  const rows = Object.entries(report.targets).map(([name, figures]) =>
    [name, figure(figures.median_latency, "seconds"), figure(figures.p95_latency, "seconds"), tokens(figures), cost(figures), figures.models.join(", ") || "–"]);
  const { judging } = report;
  if (judging?.calls) rows.push(["Judges", "–", "–", tokens(judging), figure(judging.cost, "dollars"), judging.models.join(", ")]);
  return when(rows.some((row) => row.slice(1).some((cell) => cell !== "–")), () => section("Cost and latency",
    h(".card.flush", table("Cost and latency", ["Target", "Median", "p95", "Tokens", "Cost", "Answered by"], rows)), costChanges(data)));
}

function nextSteps(advice) {
  // The page opens a case's trials by itself, so the command for that is left out.
  const steps = advice.filter((step) => step.kind !== "read_case");
  const item = (step) => h("li", withCode(step.text), when(step.command, () => [": ", h("code", step.command)]));
  return when(steps.length, () => section("What could change the outcome", h(".card", h("ul.lines", steps.map(item)))));
}

// `state` keeps the reader's filters across redraws. `beside` is drawn under the decision.
function reportView(source, data, state = {}, beside = null) {
  const { report } = data;
  const gates = report.gates.filter((gate) => gate.kind !== BLOCKERS);
  const notes = (title, lines) => when(lines.length, () => section(title, h(".card", list(lines))));
  return [
    verdict(data),
    beside,
    blockers(source, data),
    failures(data),
    data.prompt_changes.map(({ title, lines }) => section(title, h(".card", lines.map((line) => h("p", h("code", line)))))),
    section("Requirements",
      when(gates.length, () => [
        h("p.muted", "The dot is the estimate, and the bar is its interval. A requirement is met when the whole bar clears the hatched side."),
        h(".card.flush", gates.map((gate) => gateView(source, data, gate)))]),
      data.findings.map((line) => h("p.muted", line))),
    checkRates(data),
    data.comparisons.map((compared) => comparison(source, compared)),
    caseGrid(source, data, state),
    tolerance(source, data),
    trends(data),
    judges(data),
    usage(data),
    notes("Not assessed", [...report.not_assessed, ...[data.left_out].filter(Boolean)]),
    notes("Warnings", report.warnings),
    nextSteps(report.advice),
  ];
}
