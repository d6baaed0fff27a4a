// The preview of new cases, in which their values can be filled in. The data is from views/app/new_cases.py.

import { Feed } from "nofluke/app/feed.js";
import { Action, form } from "nofluke/app/forms.js";
import { post } from "nofluke/app/server.js";
import { chosen } from "nofluke/lib/address.js";
import { h } from "nofluke/lib/dom.js";
import { redraw } from "nofluke/lib/screen.js";
import { counted } from "nofluke/lib/words.js";
import { muted, notice, withCode } from "nofluke/parts/basics.js";

/**
 * What the reader has made of one case. `needs` keeps a field on the page once it is filled in.
 * @typedef {{ isLeftOut: boolean, typed: Record<string, string>, needs: Set<string> }} Draft
 */

/**
 * @param {View.NewCase} newCase
 * @param {Draft} draft
 * @param {string} name
 */
function valueField({ expected }, draft, name) {
  const isNeeded = draft.needs.has(name);
  /** @param {{ target: HTMLTextAreaElement }} event */
  const oninput = ({ target }) => {
    draft.typed[name] = target.value;
  };
  const value = name === "expected" ? expected : "";
  const attributes = { rows: 1, value, required: isNeeded, disabled: draft.isLeftOut, oninput };
  return h(
    "label.field",
    { key: name },
    isNeeded ? `${name} (the suite needs it)` : name,
    h("textarea", attributes),
  );
}

/**
 * @param {View.NewCase} newCase
 * @param {Draft} draft
 */
function caseRow(newCase, draft) {
  const { id, input, holdout, problem } = newCase;
  const onchange = () => {
    draft.isLeftOut = !draft.isLeftOut;
    redraw();
  };
  const tickBox = h("input", { type: "checkbox", checked: !draft.isLeftOut, onchange });
  const fields = [...new Set(["expected", ...draft.needs])].map((name) => valueField(newCase, draft, name));
  return h(
    ".row.pair",
    { key: id },
    h(
      "div",
      h("label.actions", tickBox, h("b", id), holdout && h("span.tag", "held back")),
      input === null ? muted("Held back, so its text stays hidden") : h("p.verbatim", { dir: "auto" }, input),
      problem && h("p.problem", `The suite could not run it: ${problem}`),
    ),
    h("div", fields),
  );
}

/** @returns {AppPage} */
export function openAddCases() {
  const source = Object.fromEntries(["run", "case", "rollout"].map((name) => [name, chosen(name) || null]));
  /** @type {Map<string, Draft>} */
  const drafts = new Map();
  const values = () => Object.fromEntries([...drafts].map(([id, { typed }]) => [id, typed]));
  /** @type {Feed<View.NewCasesPage>} */
  const feed = new Feed(() => post("page/new_cases", { ...source, values: values() }), { once: true });
  const adding = new Action();
  let outcome = "";

  /** @param {View.NewCase} newCase */
  const draftOf = ({ id, needs }) => {
    const draft = drafts.get(id) ?? { isLeftOut: false, typed: {}, needs: new Set() };
    for (const name of needs) draft.needs.add(name);
    drafts.set(id, draft);
    return draft;
  };
  const kept = () => (feed.value?.cases ?? []).filter((newCase) => !draftOf(newCase).isLeftOut);

  async function add() {
    await feed.refresh(); // one value can bring the need of another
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
      const back = h("button", { type: "button", onclick: () => history.back() }, "Go back");
      if (outcome)
        return [h("h1", "Add cases"), h(".alert.good", { role: "status" }, withCode(outcome)), back];
      const rows = cases.map((newCase) => caseRow(newCase, draftOf(newCase)));
      const addButton =
        kept().length > 0 && adding.button(`Add ${counted(kept().length, "case")}`, add, "primary");
      return [
        h("h1", "Add cases"),
        h("p", lead),
        notices.map(notice),
        form(
          rows.length > 0 && h(".card.flush", rows),
          h(".actions.review-keys", addButton, back, adding.status()),
        ),
      ];
    },
  };
}
