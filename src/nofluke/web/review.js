const WAITING = { uncertain: ["uncertain verdict"], disagreement: ["disagreement"], random: ["random output"], "second opinion": ["second opinion"] };

function itemView(item) {
  const parts = { Input: item.input, Context: item.context, Transcript: item.transcript, Output: item.output || "(empty)", "Compared with": item.compared_with };
  return h(".card.item",
    h("p.muted", "Does the output meet this criterion?"),
    h("h2", item.criterion),
    Object.entries(parts).map(([title, text]) => block(title, text || null)),
    when(item.screenshot, () => screenshot(item.screenshot, "The page")),
    when(item.votes, () => h("p.actions", Object.entries(item.votes).map(([rater, passed]) => badge(passed ? "pass" : "fail", `${rater}: ${passed ? "pass" : "fail"}`)))));
}

async function labelling(rater, adjudicate, signal) {
  const { items, counts, disputed } = await api("review", { rater, adjudicate }, "POST");
  const [stage, status, done] = [h("div"), h("p.muted", { role: "status" }), []];
  let [position, saving] = [0, Promise.resolve()];
  const draw = () => fill(stage, items[position] ? itemView(items[position])
    : h(".card", h("h2", "Nothing is left in this queue"), h("p", withCode("`nofluke judge calibrate` tests the judge on these labels, and `nofluke recheck` applies them to the last run."))));
  const save = (item, passed) => api("label", { item: item.id, rater, passed, adjudicate }, "POST");

  async function give(passed) {
    if (!items[position]) return;
    if (passed !== null) await save(items[position], passed);
    done.push(passed);
    position += 1;
  }
  async function undo() {
    if (!done.length) return;
    if (done.at(-1) !== null) await save(items[position - 1], null);
    done.pop();
    position -= 1;
  }
  const keys = { p: ["Pass", () => give(true)], f: ["Fail", () => give(false)], s: ["Skip", () => give(null)], u: ["Undo", undo] };
  // One at a time, so that quick keys cannot label the same output twice.
  const press = (action) => (saving = saving.then(() => reporting(status, async () => {
    await action();
    draw();
    scrollTo(0, 0);
    return `${done.filter((passed) => passed !== null).length} labelled, ${items.length - position} to go.`;
  })));
  document.addEventListener("keydown", (event) => {
    const isTyping = event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey || event.repeat;
    if (!isTyping && keys[event.key.toLowerCase()]) press(keys[event.key.toLowerCase()][1]);
  }, { signal });
  await press(() => {});
  const mix = Object.entries(counts).map(([kind, size]) => count(size, ...WAITING[kind])).join(", ");
  return [
    h("p.muted", adjudicate ? `People are split on ${count(disputed, "output")}. Your verdict settles each.`
      : `${mix ? `In the queue: ${mix}. ` : ""}The judge's verdicts and other people's labels are hidden.`),
    stage,
    h(".toolbar.keys",
      h(".actions", Object.entries(keys).map(([key, [words, action]]) => h("button", { onclick: () => press(action), "aria-keyshortcuts": key }, words, h("kbd", key.toUpperCase())))),
      status),
  ];
}

async function reviewPage(query, signal) {
  const [rater, adjudicate] = [query.get("rater"), query.has("adjudicate")];
  const start = (event) => {
    event.preventDefault();
    localStorage.rater = event.target.rater.value.trim();
    go("review", { rater: localStorage.rater });
  };
  if (!rater) {
    return [h("h1", "Review"), h(".card", h("p", "Label outputs blind, so that the judge can be checked against you."),
      h("form.actions", { onsubmit: start }, field("Your name", "rater", localStorage.rater), h("button.primary", "Start labelling")))];
  }
  return [
    h(".toolbar", h("h1", adjudicate ? "Adjudicate" : "Review"),
      h(".actions", h("span.muted", `as ${rater}`), link("Change rater", "review"),
        adjudicate ? link("Back to labelling", "review", { rater }) : link("Adjudicate", "review", { rater, adjudicate: 1 }))),
    await labelling(rater, adjudicate, signal),
  ];
}
