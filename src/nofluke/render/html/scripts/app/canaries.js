// The latest rollouts, from the data of views/app/canaries.py.

import { Feed } from "nofluke/app/feed.js";
import { get } from "nofluke/app/server.js";
import { addressOf } from "nofluke/lib/address.js";
import { h } from "nofluke/lib/dom.js";
import { dateAndTime } from "nofluke/lib/words.js";
import { command, factList, table, withCode } from "nofluke/parts/basics.js";
import { lineChart } from "nofluke/parts/charts.js";

const FAILURES_SHOWN = 3;

/** @param {View.Alert} alert */
function alertView({ tone, title, text }) {
  return h(`.alert.${tone}`, { role: tone === "bad" && "alert" }, h("b", title), h("p", withCode(text)));
}

/** @param {View.RolloutView} rollout */
function failedRequests({ id, failures_title, failures }) {
  const rows = failures.map((facts) => h(".row", factList(facts, "excerpt")));
  const others = rows.slice(FAILURES_SHOWN);
  const addCases = addressOf("add-cases", { rollout: id });
  return [
    h(
      ".toolbar.subheading",
      h("h3", failures_title),
      h("a.button", { href: addCases }, "Add the failures as held-back cases"),
    ),
    h(
      ".card.flush",
      rows.slice(0, FAILURES_SHOWN),
      others.length > 0 && h("details.more-rows", h("summary", `${others.length} more`), others),
    ),
  ];
}

/** @param {View.RolloutView} rollout */
function rolloutView(rollout) {
  const { id, subject, started, badge, reason, alerts, chart, versions, failures } = rollout;
  return h(
    "section",
    { key: id },
    h(
      `.card.verdict.${badge.tone}`,
      h(
        ".verdict-text",
        h("p.muted", `${subject}, since ${dateAndTime(started)}`),
        h("h2.headline", h("span.sign", { "aria-hidden": "true" }, badge.sign), badge.words),
        h("p.lead", reason),
        alerts.map(alertView),
      ),
    ),
    h(".card.flush", table(`Versions of ${subject}`, versions.head, versions.rows)),
    chart && lineChart(chart),
    failures.length > 0 && failedRequests(rollout),
  );
}

function noRollouts() {
  return h(
    ".card",
    h("p", "No rollout has been watched here. Start with:"),
    command("nofluke canary --events FILE"),
  );
}

/** @returns {AppPage} */
export function openCanaries() {
  /** @type {Feed<View.CanariesPage>} */
  const feed = new Feed(() => get("page/canaries"));
  return {
    feed,
    draw() {
      const rollouts = feed.value?.rollouts ?? [];
      return [h("h1", "Canaries"), rollouts.length > 0 ? rollouts.map(rolloutView) : noRollouts()];
    },
  };
}
