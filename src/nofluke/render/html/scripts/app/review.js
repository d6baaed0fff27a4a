// Labelling: the queue of outputs, and a person's own labels. The data is from views/app/review.py.

import { Feed } from "nofluke/app/feed.js";
import { Action, field } from "nofluke/app/forms.js";
import { reviewItem } from "nofluke/app/review_item.js";
import { post } from "nofluke/app/server.js";
import { addressOf, chosen, go } from "nofluke/lib/address.js";
import { h } from "nofluke/lib/dom.js";
import { fold, muted, notice, withCode } from "nofluke/parts/basics.js";

const QUOTED_CHARACTERS = 160;

/** @typedef {{ rater: string, adjudicate: boolean }} Rater */

function askForName() {
  /** @param {SubmitEvent & { target: HTMLFormElement }} event */
  const onsubmit = (event) => {
    event.preventDefault();
    const rater = String(new FormData(event.target).get("rater")).trim();
    localStorage.setItem("rater", rater);
    go({ rater });
  };
  const name = field("Your name", { name: "rater", value: localStorage.getItem("rater") });
  return [
    h("h1", "Review"),
    h(
      ".card",
      h("p", "Label outputs blind, so that the judge can be checked against you."),
      h("form.actions.bottom", { onsubmit }, name, h("button.primary", "Start labelling")),
    ),
  ];
}

/**
 * @param {string} title
 * @param {Rater} who
 * @param {View.ReviewPage} page
 */
function heading(title, { rater, adjudicate }, { lead, notice: warning }) {
  const mode = adjudicate ? 1 : null;
  const links = {
    "Label outputs": addressOf("review", { rater }),
    "Your labels": addressOf("labels", { rater, adjudicate: mode }),
    Adjudicate: addressOf("review", { rater, adjudicate: 1 }),
    "Change rater": addressOf("review"),
  };
  const others = Object.entries(links).filter(([, href]) => href !== location.hash);
  return [
    h(
      ".toolbar",
      h("h1", title),
      h(
        ".actions.links",
        h("span.muted", `as ${rater}`),
        others.map(([words, href]) => h("a", { href }, words)),
      ),
    ),
    muted(lead),
    notice(warning),
  ];
}

/** @returns {Rater} */
function chosenRater() {
  return { rater: chosen("rater"), adjudicate: chosen("adjudicate") !== "" };
}

function emptyQueue() {
  const next =
    "`nofluke judge calibrate` tests the judge on these labels, and `nofluke recheck` applies them to the last run.";
  return [h("h2", "Nothing is left in this queue"), h("p", withCode(next))];
}

/** @returns {AppPage} */
export function openReview() {
  const who = chosenRater();
  if (!who.rater) return { draw: askForName };
  /** @type {Feed<View.ReviewPage>} */
  const feed = new Feed(() => post("page/review", who), { once: true }); // the queue must not move under its rater
  const saving = new Action();
  /** What was said of each item so far. Null is a skip. @type {(boolean | null)[]} */
  const said = [];
  const items = () => feed.value?.items ?? [];
  /** @type {(position: number, passed: boolean | null) => Promise<unknown>} */
  const save = (position, passed) => post("label", { ...who, item: items()[position].id, passed });

  /** @param {boolean | null} passed */
  async function give(passed) {
    if (said.length >= items().length) return;
    if (passed !== null) await save(said.length, passed);
    said.push(passed);
  }
  async function undo() {
    if (said.length === 0) return;
    if (said.at(-1) !== null) await save(said.length - 1, null);
    said.pop();
  }
  const choices = [
    { key: "p", words: "Pass", act: () => give(true) },
    { key: "f", words: "Fail", act: () => give(false) },
    { key: "s", words: "Skip", act: () => give(null) },
    { key: "u", words: "Undo", act: undo },
  ];
  // One at a time, so that quick keys cannot label the same output twice.
  let pressed = Promise.resolve();
  /** @param {() => Promise<void>} act */
  const press = (act) => {
    pressed = pressed.then(() => saving.run(act)).then(() => scrollTo(0, 0));
  };

  return {
    feed,
    onkeydown(event) {
      const choice = choices.find(({ key }) => key === event.key.toLowerCase());
      if (choice && !(event.ctrlKey || event.metaKey || event.altKey || event.repeat)) press(choice.act);
    },
    draw() {
      if (!feed.value) return null;
      const top = heading(who.adjudicate ? "Adjudicate" : "Review", who, feed.value);
      if (items().length === 0) return [top, !feed.value.notice && h(".card", emptyQueue())];
      const item = items().at(said.length);
      const labelled = said.filter((passed) => passed !== null).length;
      const buttons = choices.map(({ key, words, act }) => {
        /** @param {MouseEvent} event */
        const onclick = ({ detail: clicks }) => clicks <= 1 && press(act); // a double click must not label two
        return h(
          "button",
          { type: "button", onclick, "aria-keyshortcuts": key },
          words,
          h("kbd", key.toUpperCase()),
        );
      });
      return [
        top,
        h(".card.item", { key: item?.id }, item ? reviewItem(item) : emptyQueue()),
        h(
          ".toolbar.review-keys",
          h(".actions", buttons),
          saving.status(),
          h("p.muted", { role: "status" }, `${labelled} labelled, ${items().length - said.length} to go.`),
        ),
      ];
    },
  };
}

/** @returns {AppPage} */
export function openOwnLabels() {
  const who = chosenRater();
  if (!who.rater) return { draw: askForName };
  /** @type {Feed<View.ReviewPage>} */
  const feed = new Feed(() => post("page/labels", who), { once: true });
  const saving = new Action();

  /** @param {View.ItemView} item */
  const labelRow = (item) => {
    /** @type {(words: string, passed: boolean | undefined) => Child} */
    const button = (words, passed) => {
      const onclick = () =>
        saving.run(async () => {
          await post("label", { ...who, item: item.id, passed: passed ?? null });
          item.passed = passed;
        });
      return h("button", { type: "button", "aria-pressed": `${item.passed === passed}`, onclick }, words);
    };
    const output = item.sections.find(({ title }) => title === "Output")?.text.raw ?? "";
    const summary = [h("b", item.criterion), h("span.muted", ` ${output.slice(0, QUOTED_CHARACTERS)}`)];
    return h(
      ".row.own-label",
      { key: item.id },
      fold(`label ${item.id}`, summary, () => h(".stack", reviewItem(item))),
      h(
        ".actions",
        { role: "group", "aria-label": "Your label" },
        button("Pass", true),
        button("Fail", false),
        button("No label", undefined),
      ),
    );
  };

  return {
    feed,
    draw: () =>
      feed.value && [
        heading(who.adjudicate ? "Your adjudications" : "Your labels", who, feed.value),
        saving.status(),
        feed.value.items && h(".card.flush", feed.value.items.map(labelRow)),
      ],
  };
}
