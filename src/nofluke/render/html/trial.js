// Draws one trial from the data of views/trial_view.py: in full in a dialog, or as a short excerpt.

// By the letter of a trial's cell.
const OUTCOMES = { P: "pass", F: "fail", E: "error", S: "scored" };

const block = (title, text) => when(text != null, () => [h("h3", title), h("pre", text === "" ? "(empty)" : text)]);
const folded = (title, text) => when(text, () => h("details", h("summary", title), h("pre", text)));
const screenshot = (image, words) => h("img", { src: `data:image/png;base64,${image}`, alt: words });

function stepView(step) {
  if (!step.tool) {
    const isInstructions = step.role === "system" || step.role === "developer";
    return isInstructions ? folded("Instructions", step.text) : h(step.role === "user" ? ".said.user" : ".said", h("b", step.role), h("p", step.text));
  }
  return h("details.call", { open: Boolean(step.error || step.fault) },
    h("summary", h("b", step.tool), h("code", (step.arguments ?? "").replace(/\s+/g, " ").replace(/(?<=^.{80}).+/, "…"))),
    ["arguments", "fault", "result", "error"].map((part) => when(step[part], () => [h("span.muted", part), h("pre", step[part])])));
}

// The steps, grouped by turn. A turn that a failed result points at is marked.
function transcript(trial) {
  const turns = Map.groupBy(trial.steps, (step) => step.turn);
  return [...turns].map(([turn, steps]) => {
    const failures = (trial.results ?? []).filter((result) => turn && result.turn === turn && result.outcome === "fail");
    return h(failures.length ? ".turn.failed" : ".turn",
      when(turn, () => h("h4", `Turn ${turn}`, failures.map((result) => badge("fail", `${result.check} failed here`)))),
      steps.map(stepView));
  });
}

function trialView(trial) {
  const lastReply = trial.steps?.findLast((step) => step.role === "assistant")?.text;
  const isConversation = trial.steps?.some((step) => step.role === "user");
  return [
    when(trial.problem, () => h("p.notice", sentence(trial.problem))),
    when(trial.gap, () => h("p.notice", sentence(trial.gap))),
    when(trial.results, () => h("ul.results", trial.results.map((result) =>
      h("li", badge(result.outcome), h("div", h("b", result.check), when(result.blocker, () => h("span.tag", "blocker")), h("p", result.reason)))))),
    when(!isConversation, () => block("Input", trial.input)),
    block("Expected", trial.expected),
    when(trial.steps, () => [h("h3", isConversation ? "Conversation" : "Steps"), transcript(trial)]),
    when(trial.more_steps, () => h("p.muted", `${count(trial.more_steps, "more step")} left out.`)),
    when(trial.output !== lastReply, () => block("Output", trial.output)),
    when(trial.documents, () => [h("h3", "Documents"), trial.documents.map((retrieved) =>
      h(".document", h("b", `${retrieved.rank}. ${retrieved.id ?? ""}`), h("p", retrieved.text), h("code", retrieved.metadata)))]),
    block("State", trial.state),
    when(trial.page, () => [
      h("h3", "Page"),
      trial.page.screenshots.map((image, i) => screenshot(image, `The page, at its ${i + 1 < trial.page.screenshots.length ? `wait ${i + 1}` : "end"}`)),
      block("Console errors", trial.page.console_errors.join("\n") || null),
      block("Failed requests", trial.page.failed_requests.join("\n") || null),
      folded("Accessibility tree", trial.page.tree)]),
    folded("Reasoning", trial.reasoning),
    folded("Files and addresses", trial.touched?.join("\n")),
  ];
}

// What to call the trial at this position of a case's row. Reruns come last, and are numbered apart.
function trialName(row, position) {
  const ownCount = row.cells.length - row.reruns;
  return position < ownCount ? `Trial ${position + 1} of ${ownCount}` : `Rerun ${position - ownCount + 1} of ${row.reruns}`;
}

// Opens a dialog on one trial of a case's row, with buttons that step through the row's other trials.
function openTrial(source, row, number) {
  const dialog = h("dialog", { "aria-labelledby": "trial-title", onclose: () => dialog.remove() });
  const [about, body] = [h("p.about"), h(".sheet", { tabindex: 0, role: "group", "aria-label": "The trial" })];
  let position = row.numbers.indexOf(number);
  const show = (step) => reporting(body, async () => {
    position = (position + step + row.numbers.length) % row.numbers.length;
    const title = [badge(OUTCOMES[row.cells[position]]), trialName(row, position)];
    fill(about, title);
    const trial = await source.trial(row.run, row.numbers[position]);
    fill(about, title, when(trial.usage, () => ` · ${trial.usage}`));
    return trialView(trial);
  });
  fill(dialog,
    h(".dialog-head",
      h("div", h("h2", { id: "trial-title" }, `Case ${row.id}`), about),
      h(".actions",
        when(row.numbers.length > 1, () => [h("button", { onclick: () => show(-1) }, "Previous"), h("button", { onclick: () => show(1) }, "Next")]),
        h("button", { onclick: () => dialog.close(), autofocus: true }, "Close")),
      when(source.actions, () => h(".actions.wide", source.actions(row)))),
    body);
  dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
  document.body.append(dialog);
  dialog.showModal();
  show(0).then(() => body.querySelector(".turn.failed")?.scrollIntoView({ block: "center" }));
}

// A trial's input, output and first failure, filled in once it has loaded.
function excerpt(source, run, number, { withInput = true } = {}) {
  const node = h(".excerpt");
  reporting(node, async () => {
    const trial = await source.trial(run, number);
    const failure = trial.results?.find((result) => result.outcome !== "pass");
    const turn = failure?.turn ?? trial.steps?.at(-1).turn;
    const lastTextOf = (role) => turn && trial.steps?.findLast((step) => step.turn === turn && step.role === role)?.text;
    const line = (name, text) => when(text != null, () => h("p", h("b", name), h("span", text.length > 400 ? `${text.slice(0, 400)}…` : text || "(empty)")));
    return [
      when(withInput, () => line("Asked", lastTextOf("user") ?? trial.input)),
      line("Answer", lastTextOf("assistant") ?? trial.output),
      line("Why", failure?.reason ? `${failure.check}: ${failure.reason}` : (trial.problem ?? trial.gap ?? failure?.check)),
    ];
  });
  return node;
}
