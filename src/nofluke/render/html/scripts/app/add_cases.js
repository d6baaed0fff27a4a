// The preview of new cases, in which their values can be filled in. The data is from views/app/new_cases.py.

import { Feed } from "nofluke/app/feed.js";
import { Action, form } from "nofluke/app/forms.js";
import { post } from "nofluke/app/server.js";
import { addressOf, chosen } from "nofluke/lib/address.js";
import { h } from "nofluke/lib/dom.js";
import { redraw } from "nofluke/lib/screen.js";
import { counted } from "nofluke/lib/words.js";
import { factList, muted, notice, withCode } from "nofluke/parts/basics.js";

/**
 * What the reader has made of one case. `expected` is the case's own, from before anything was typed.
 * `needs` keeps a field on the page once it is filled in.
 * @typedef {{ isLeftOut: boolean, expected: string, typed: Record<string, string>, needs: Set<string> }} Draft
 */

/**
 * @param {Draft} draft
 * @param {string} name
 */
function valueField(draft, name) {
  const isNeeded = draft.needs.has(name);
  /** @param {{ target: HTMLTextAreaElement }} event */
  const oninput = ({ target }) => {
    draft.typed[name] = target.value;
  };
  // A case keeps its own value if the field is emptied, so the field goes on showing it.
  const value = name === "expected" ? draft.expected : "";
  const attributes = {
    rows: 1,
    value,
    placeholder: value,
    required: isNeeded,
    disabled: draft.isLeftOut,
    oninput,
  };
  return h(
    "label.field",
    { key: name },
    isNeeded ? `${name} (the suite needs it)` : `${name} (optional)`,
    h("textarea", attributes),
  );
}

/** @param {View.CaseFailure} failure */
function failureFacts({ output, why }) {
  return [
    { label: "Output", text: output },
    { label: "Why", text: why },
  ].filter(({ text }) => text);
}

/**
 * @param {View.NewCase} newCase
 * @param {Draft} draft
 */
function caseRow(newCase, draft) {
  const { id, input, holdout, problem, failure } = newCase;
  const onchange = () => {
    draft.isLeftOut = !draft.isLeftOut;
    redraw();
  };
  const tickBox = h("input", { type: "checkbox", checked: !draft.isLeftOut, onchange });
  const fields = [...new Set(["expected", ...draft.needs])].map((name) => valueField(draft, name));
  return h(
    ".row.pair",
    { key: id },
    h(
      "div",
      h("label.actions", tickBox, h("b", id), holdout && h("span.tag", "held back")),
      input === null ? muted("Held back, so its text stays hidden") : h("p.verbatim", { dir: "auto" }, input),
      failure && factList(failureFacts(failure), "excerpt.brief"),
      problem && h("p.problem", `The suite could not run it: ${problem}`),
    ),
    h("div", fields),
  );
}

/** @param {View.NewCasesPage} page */
function hasCases({ cases = [] }) {
  return cases.length > 0;
}

/** @param {Record<string, string | null>} source */
function linkBack({ run, rollout }) {
  if (rollout) return h("a", { href: addressOf("canaries") }, "Back to the canaries");
  return h("a", { href: addressOf("run", { id: run }) }, "Back to the run");
}

/** @returns {AppPage} */
export function openAddCases() {
  const source = Object.fromEntries(["run", "case", "rollout"].map((name) => [name, chosen(name) || null]));
  /** @type {Map<string, Draft>} */
  const drafts = new Map();
  const values = () => Object.fromEntries([...drafts].map(([id, { typed }]) => [id, typed]));
  /** @type {Feed<View.NewCasesPage>} */
  const feed = new Feed(() => post("page/new_cases", { ...source, values: values() }), hasCases);
  const adding = new Action();
  let outcome = "";

  /** @param {View.NewCase} newCase */
  const draftOf = ({ id, expected, needs }) => {
    const draft = drafts.get(id) ?? {
      isLeftOut: false,
      expected: expected ?? "",
      typed: {},
      needs: new Set(),
    };
    for (const name of needs) draft.needs.add(name);
    drafts.set(id, draft);
    return draft;
  };
  const kept = () => (feed.value?.cases ?? []).filter((newCase) => !draftOf(newCase).isLeftOut);

  /** @param {View.NewCase[]} cases */
  function tickAllButton(cases) {
    const isLeftOut = kept().length > 0;
    const onclick = () => {
      for (const newCase of cases) draftOf(newCase).isLeftOut = isLeftOut;
      redraw();
    };
    return h("button", { type: "button", onclick }, isLeftOut ? "Untick all" : "Tick all");
  }

  async function add() {
    await feed.refresh(); // one value can bring the need of another
    if (kept().length === 0) return; // the page now says why
    if (kept().some(({ needs, problem }) => needs.length > 0 || problem)) {
      throw new Error(
        "Nothing was added, since the suite could not run. Mend or untick the cases that say so.",
      );
    }
    outcome = await post("add_case", { ...source, values: values(), only: kept().map(({ id }) => id) });
  }

  return {
    feed,
    draw() {
      const { lead, notices = [], cases = [] } = feed.value ?? {};
      const back = linkBack(source);
      if (outcome)
        return [h("h1", "Add cases"), h(".alert.good", { role: "status" }, withCode(outcome)), h("p", back)];
      const rows = cases.map((newCase) => caseRow(newCase, draftOf(newCase)));
      const addButton =
        kept().length > 0 && adding.button(`Add ${counted(kept().length, "case")}`, add, "primary");
      return [
        h("h1", "Add cases"),
        h(".toolbar", h("p", lead), cases.length > 1 && tickAllButton(cases)),
        notices.map(notice),
        form(
          rows.length > 0 && h(".card.flush", rows),
          h(".actions.review-keys", addButton, back, adding.status()),
        ),
      ];
    },
  };
}
