const TOKEN = new URLSearchParams(location.search).get("token");
const REFRESH = 2000;

async function api(name, values = {}, method = "GET") {
  const address = `/api/${name}` + (method === "GET" ? `?${new URLSearchParams(values)}` : "");
  const options = { method, headers: { Authorization: `Bearer ${TOKEN}` }, body: method === "GET" ? null : JSON.stringify(values) };
  const response = await fetch(address, options).catch(() => Promise.reject(new Error("`nofluke view` is no longer running")));
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

const address = (page, values = {}) => `#${page}?${new URLSearchParams(values)}`;
const go = (page, values) => (location.hash = address(page, values));
const link = (words, page, values) => h("a", { href: address(page, values) }, words);
const field = (words, name, value = "") => h("label.field", words, h("input", { name, value, required: true, autocomplete: "off" }));
const decisionBadge = (run) => (run.decision ? badge(run.decision, sentence(run.decision).slice(0, -1)) : badge(run.recheck_of ? "Recheck" : "Not ended"));

// Draws again while the data changes, but never under the reader's hands.
async function following(signal, load, draw, goesOn = () => true) {
  let data = await load();
  const node = h(".flow", draw(data));
  (async () => {
    for (let wait = REFRESH; goesOn(data); ) {
      await new Promise((resolve) => setTimeout(resolve, wait));
      if (signal.aborted) return;
      const started = performance.now();
      const fresh = await load().catch(() => data);
      wait = Math.max(REFRESH, 4 * (performance.now() - started));
      const isInUse = document.querySelector("dialog") || node.querySelector("input:focus, select:focus, :checked:not(option)");
      if (!isInUse && JSON.stringify(fresh) !== JSON.stringify(data)) fill(node, draw((data = fresh)));
    }
  })();
  return node;
}

function runsPage(query, signal) {
  const skip = +query.get("skip");
  return following(signal, () => api("runs", { skip }), ({ runs, more }) => {
    const status = h("span.muted", { role: "status" });
    const choose = (side, run) => h("input", { type: "radio", name: side, value: run.id, "aria-label": `${side} ${run.id}` });
    const compare = (event) => {
      event.preventDefault();
      const { Before: against, After: id } = Object.fromEntries(new FormData(event.target));
      if (against && id) go("run", { id, against });
      else fill(status, "Choose one run under Before, and one under After.");
    };
    return [h("h1", "Runs"), h("form.flow", { onsubmit: compare },
      h(".card.flush", table("Runs", ["Started", "Decision", "Before", "After", "Suite", "Trials", "Run"], runs.map((run) =>
        [link(date(run.started), "run", { id: run.id }), decisionBadge(run), choose("Before", run), choose("After", run), run.suite, run.trials.toLocaleString("en"), run.id.slice(-6)]))),
      h(".toolbar", h(".actions", h("button", "Compare"), status),
        h(".actions", when(skip, () => link("Newer", "runs", { skip: skip - 50 })), when(more, () => link("Older", "runs", { skip: skip + 50 })))))];
  });
}

function signOff({ report }) {
  const status = h("p", { role: "status" });
  const submit = (event) => {
    event.preventDefault();
    const values = { ...Object.fromEntries(new FormData(event.target)), run: report.run, verdict: event.submitter.value };
    reporting(status, () => api("sign_off", values, "POST").then(route));
  };
  const [agree, override] = report.decision === "ship" ? ["ship", "hold"] : ["hold", "ship"];
  return h("details.card", h("summary", "Sign off, or override"),
    h("p.muted", "Your word is recorded beside the computed decision, and does not change it."),
    h("form.actions", { onsubmit: submit }, field("Your name", "person", report.owner ?? ""), field("Reason", "reason"),
      h("button.primary", { value: agree }, `Sign off: ${agree}`), h("button", { value: override }, `Override: ${override}`)),
    status);
}

function runPage(query, signal) {
  const state = {};
  return following(signal, () => api("run", Object.fromEntries(query)), (data) => {
    if (data.choose) {
      return [h("h1", "Compare which target?"), h("p.actions", data.choose.map((target) => link(target, "run", { ...Object.fromEntries(query), target })))];
    }
    const source = {
      trial: (run, number) => api("trial", { run, number }),
      search: (run, text) => api("search", { run, text }),
      actions: (row) => [
        link("This case's history", "history", { suite: data.report.suite, case: row.id }),
        actionButton("Add as a case", () => api("add_case", { run: row.run, case: row.id }, "POST"))],
    };
    return reportView(source, data, state, when(!data.live && !query.has("against"), () => signOff(data)));
  }, (data) => data.live);
}

async function historyPage(query) {
  const runs = (await api("history", Object.fromEntries(query))).filter((run) => run.cases.length);
  const rate = ({ cases: [own] }) => ({ value: own.passed / own.trials });
  return [h("h1", `History of ${query.get("case")}`), [...Map.groupBy(runs, (run) => run.target)].map(([target, own]) => section(target,
    when(own.length > 1, () => h(".card", trendChart("Pass rate", own, rate, { unit: "rate" }))),
    h(".card.flush", table(`Runs of ${target}`, ["Started", "Passed", "The run", "Changed"], own.toReversed().map((run) =>
      [link(date(run.started), "run", { id: run.run }), `${run.cases[0].passed} of ${run.cases[0].trials}${run.cases[0].drifted ? ", drifted" : ""}`, decisionBadge(run), run.changed.join(", ") || "–"])))))];
}

function rolloutView(rollout) {
  const points = rollout.progress.filter(([requests]) => requests >= 10);
  const versions = (arm) => Object.entries(arm.versions).map(([part, seen]) => `${part} ${seen.join(", ")}`).join("; ") || "–";
  return section(`${rollout.suite}: ${rollout.candidate}`, h(".card",
    h("h3", badge(rollout.action), `after ${count(rollout.after, "request")}`),
    h("p", sentence(rollout.reason || "still watching"), " ", rollout.switch),
    when(points.length > 1, () => lineChart("The candidate's failure rate so far", points.map(([requests, failed]) => ({ value: failed / requests, mark: requests === points.find(([n]) => n >= rollout.after)?.[0] && rollout.action !== "continue" && "decided" })),
      { unit: "rate", limit: rollout.limit, xs: points.map(([requests]) => requests), first: count(points[0][0], "request"), last: count(points.at(-1)[0], "request") })),
    table("Versions", ["Version", "Requests", "Failed", "No evidence", "Made of"], Object.entries(rollout.arms).map(([name, arm]) =>
      [name, ...[arm.requests, arm.failed, arm.errors].map((size) => size.toLocaleString("en")), versions(arm)])),
    when(rollout.failures.length, () => [
      h("details", h("summary", "The first failures"), rollout.failures.map((failure) => h(".excerpt", h("p", h("b", "Asked"), failure.input), h("p", h("b", "Why"), failure.why)))),
      actionButton("Add the failures as held-back cases", () => api("add_case", { rollout: rollout.id }, "POST"))])));
}

const canariesPage = (_, signal) => following(signal, () => api("canaries"), (rollouts) =>
  [h("h1", "Canaries"), rollouts.length ? rollouts.map(rolloutView) : h("p", withCode("No rollout has been watched here. Start with: nofluke canary --events FILE"))]);

const PAGES = { runs: runsPage, run: runPage, history: historyPage, review: reviewPage, canaries: canariesPage };
const [menu, main] = [h("nav", { "aria-label": "Pages" }), h("main", { tabindex: -1 })];
let leaving = new AbortController();

async function route() {
  leaving.abort();
  const { signal } = (leaving = new AbortController());
  const [name, query] = location.hash.slice(1).split("?");
  const page = Object.hasOwn(PAGES, name) ? name : "runs";
  document.querySelector("dialog")?.close();
  fill(menu, ["runs", "review", "canaries"].map((own) => h("a", { href: address(own), "aria-current": own === page && "page" }, sentence(own).slice(0, -1))));
  fill(main, h("p.muted", { role: "status" }, "Loading…"));
  const content = await PAGES[page](new URLSearchParams(query), signal).catch((error) => [h("h1", "This cannot be shown"), h("p", withCode(sentence(error.message)))]);
  if (signal.aborted) return;
  fill(main, content).focus({ preventScroll: true });
  document.title = `${main.querySelector("h1").lastChild.textContent} · nofluke`;
}

document.body.append(h("header.bar", h("b", "nofluke"), menu), main);
addEventListener("hashchange", route);
route();
