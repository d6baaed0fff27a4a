// One case over a suite's runs, from the data of views/app/history.py.

import { Feed } from "nofluke/app/feed.js";
import { get } from "nofluke/app/server.js";
import { addressOf, chosen } from "nofluke/lib/address.js";
import { h } from "nofluke/lib/dom.js";
import { dateAndTime } from "nofluke/lib/words.js";
import { badge, muted, table } from "nofluke/parts/basics.js";
import { lineChart } from "nofluke/parts/charts.js";

const HEAD = ["Started", "This case passed", "The whole run", "What happened"];

/** @param {View.HistoryPage} page */
function historyPage({ case: caseId, charts, rows }) {
  /** @param {string} id */
  const linkToRun = (id) => addressOf("run", { id, q: caseId, section: "cases" });
  const namesTargets = rows.some(({ target }) => target !== rows[0].target);
  const cells = rows.map(({ run, started, target, passed, badge: status, events }) => [
    [h("a", { href: linkToRun(run) }, dateAndTime(started)), namesTargets && muted(target)],
    passed,
    badge(status),
    events && h("p", events),
  ]);
  return [
    h("h1", `History of ${caseId}`),
    rows.length === 0 && h("p", "No finished run has this case yet."),
    charts.map((chart) => lineChart(chart, linkToRun)),
    rows.length > 0 && h(".card.flush", table("Runs", HEAD, cells)),
  ];
}

/** @returns {AppPage} */
export function openHistory() {
  const values = { suite: chosen("suite"), case: chosen("case") };
  /** @type {Feed<View.HistoryPage>} */
  const feed = new Feed(() => get("page/history", values));
  return { feed, draw: () => feed.value && historyPage(feed.value) };
}
