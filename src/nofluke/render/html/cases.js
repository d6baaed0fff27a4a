// The grid of cases, and the slider that shows what a pass rate looks like. views/case_rows.py explains a row.

const KINDS = { all: "All", dead: "Dead", flaky: "Flaky", incomplete: "Incomplete", scored: "Scored", solid: "Solid" };
const [ROWS_A_PAGE, MOST_CELLS] = [25, 120];

const passesIn = (cells) => cells.split("P").length - 1;

// A row's reruns come after its own trials, and are counted apart from them.
function tally(row) {
  const ownCount = row.cells.length - row.reruns;
  const hasVerdicts = !row.cells.includes("S");
  return [
    when(hasVerdicts, () => `${passesIn(row.cells.slice(0, ownCount))} of ${ownCount + row.not_run}`),
    when(hasVerdicts && row.reruns, () => `and ${passesIn(row.cells.slice(ownCount))} of ${count(row.reruns, "rerun")}`),
    ...Object.entries(row.scores).map(([name, mean]) => `${name} ${UNITS.number(mean)}`),
  ].map((text) => when(text, () => h("span.muted", text)));
}

function caseLink(source, row) {
  return row.worst == null ? h("span", row.id) : h("button.link", { onclick: () => openTrial(source, row, row.worst) }, row.id);
}

// The name opens the worst trial, and its dialog steps through the rest, so the cells stay out of the tab order.
function caseRow(source, row, showsTarget) {
  // Where not every cell fits, the worst are kept, and then put back in their order.
  const weight = ([, letter]) => "FEPS".indexOf(letter);
  const kept = [...[...row.cells].entries()].sort((a, b) => weight(a) - weight(b)).slice(0, MOST_CELLS).sort(([a], [b]) => a - b);
  const unrun = Array.from({ length: Math.min(row.not_run, MOST_CELLS - kept.length) }, () => h("span.cell.unrun", { title: "Not run" }));
  const more = row.cells.length + row.not_run - MOST_CELLS;
  const ownCount = row.cells.length - row.reruns;
  const cell = ([i, letter]) => {
    const [tone, sign, words] = MARKS[OUTCOMES[letter]];
    const title = `${trialName(row, i)}: ${words}`;
    return row.held ? h(`span.cell.${tone}`, { title }, sign)
      : h(`button.cell.${tone}`, { tabindex: -1, title, "aria-label": title, onclick: () => openTrial(source, row, row.numbers[i]) }, sign);
  };
  const [cells, reruns] = [kept.filter(([i]) => i < ownCount).map(cell), kept.filter(([i]) => i >= ownCount).map(cell)];
  return h("li.case",
    h("div",
      caseLink(source, row),
      when(showsTarget, () => h("span.tag", row.target)),
      when(row.rank === 0, () => h("span.tag.bad", "blocker")),
      h("p.muted.clip", row.held ? "Held back, so its text stays hidden" : row.input)),
    h(".cells", cells, unrun, when(reruns.length, () => [h("span.muted.reruns", "Reruns"), reruns]), when(more > 0, () => h("span.muted", `+${more}, failures shown first`))),
    h(".tally", h("b", KINDS[row.kind]), tally(row)));
}

// `state` outlives a redraw, so that a live run keeps its reader's filter.
function caseGrid(source, data, state) {
  const targets = [...new Set(data.rows.map((row) => row.target))];
  const [rows, status, pager] = [h("ul.cases"), h("span.muted", { role: "status" }), h(".actions")];
  const chips = Object.entries(KINDS).map(([kind, name]) => {
    const size = data.rows.filter((row) => kind === "all" || row.kind === kind).length;
    return when(size, () => h("button.chip", { "data-kind": kind, onclick: () => update({ kind, page: 0 }) }, `${name} ${size.toLocaleString("en")}`));
  });

  function update(changes) {
    const { kind = "all", target = "", text = "", hits = new Set(), page = 0 } = Object.assign(state, changes);
    const holdsText = (row) => [row.id, row.input, ...(row.tags ?? [])].join(" ").toLowerCase().includes(text) || row.numbers?.some((n) => hits.has(n));
    const matching = data.rows.filter((row) => (kind === "all" || row.kind === kind) && (!target || row.target === target) && (!text || holdsText(row)));
    const [first, last] = [page * ROWS_A_PAGE, Math.min(matching.length, (page + 1) * ROWS_A_PAGE)];
    fill(rows, matching.slice(first, last).map((row) => caseRow(source, row, targets.length > 1)));
    fill(status, matching.length ? `${(first + 1).toLocaleString("en")} to ${last.toLocaleString("en")} of ${count(matching.length, "case")}` : "No case matches.");
    for (const chip of chips) chip?.setAttribute("aria-pressed", chip.dataset.kind === kind);
    pager.hidden = matching.length <= ROWS_A_PAGE;
    [pager.firstChild.disabled, pager.lastChild.disabled] = [page === 0, last === matching.length];
  }

  let typing;
  function search({ target: { value } }) {
    clearTimeout(typing);
    const timer = (typing = setTimeout(async () => {
      const text = value.trim().toLowerCase();
      const hits = new Set(text ? await source.search(data.report.run, value.trim()) : []);
      // The reader may have typed more while this search was under way.
      if (timer === typing) update({ text, hits, page: 0 });
    }, 200));
  }

  fill(pager, [-1, 1].map((step) => h("button", { onclick: () => update({ page: (state.page ?? 0) + step }) }, step < 0 ? "Previous page" : "Next page")));
  update({});
  return section("Cases",
    h("p.muted", "Each square is one trial. Solid cases always pass, flaky ones sometimes do, and dead ones never do."),
    h(".toolbar",
      h(".actions", chips),
      when(targets.length > 1, () => h("select", { "aria-label": "Target", onchange: (event) => update({ target: event.target.value, page: 0 }) },
        h("option", { value: "" }, "All targets"), targets.map((name) => h("option", { value: name, selected: name === state.target }, name)))),
      h("input", { type: "search", "aria-label": "Search", placeholder: "Search cases, outputs and reasons", value: state.text, oninput: search })),
    h(".card.flush", rows),
    h(".toolbar", status, pager));
}

// Lets a reader try out a required pass rate, and see real failures at that frequency.
function tolerance(source, data) {
  const { F: failing, P: passing } = data.samples;
  if (!failing.length || !passing.length) return null;
  const start = Math.round(100 * (data.report.gates.find((gate) => gate.sets_pass_rate && gate.limit < 1)?.limit ?? 0.9));
  const [title, words, strip, examples] = [h("h2"), h("p"), h(".cells", { "aria-hidden": "true" }), h(".pairs")];
  function update(rate) {
    const [size, bad] = rate > 95 ? [100, 100 - rate] : [20, Math.round((100 - rate) / 5)];
    fill(title, `What does ${rate}% look like?`);
    fill(words, `About ${bad} in every ${size} answers would fail, or ${count((100 - rate) * 10, "answer")} in every thousand. These are real failures from this run, drawn at random.`);
    // The failing cells are spread evenly along the strip.
    fill(strip, Array.from({ length: size }, (_, i) => (Math.floor(((i + 1) * bad) / size) > Math.floor((i * bad) / size) ? h("span.cell.bad", "✕") : h("span.cell.good", "✓"))));
    fill(examples, failing.slice(0, bad).map(([index, number]) => h(".card",
      h("button.link", { onclick: () => openTrial(source, data.rows[index], number) }, data.rows[index].id), excerpt(source, data.report.run, number))));
  }
  update(Math.min(99, start));
  const slider = h("input", { type: "range", min: Math.min(50, start), max: 99, value: start, oninput: (event) => update(+event.target.value) });
  return h("section", title, h("label.slider", "Pass rate to accept", slider), words, strip, examples);
}
