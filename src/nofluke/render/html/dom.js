// Helpers that every other script uses: for building elements, and for writing figures.
// Elements are built node by node, and never from markup, so whatever an output holds stays text.
const SVG_TAGS = new Set(["svg", "line", "rect", "circle", "polyline", "polygon", "text", "title", "g"]);

// Makes an element: h("p.muted", { title: "…" }, child, …). Without a tag it is a div, and the attributes are optional.
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const node = SVG_TAGS.has(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag || "div");
  if (classes.length) node.setAttribute("class", classes.join(" "));
  if (children[0]?.constructor === Object) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
      else if (name === "style") Object.assign(node.style, value);
      else if (value != null && value !== false) node.setAttribute(name, value === true ? "" : value);
    }
  }
  return fill(node, children);
}

// Replaces a node's children. Arrays are flattened, and null and false are skipped.
function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return node;
}

const when = (condition, draw) => (condition ? draw() : null);
const count = (number, noun, plural = `${noun}s`) => `${number.toLocaleString("en")} ${number === 1 ? noun : plural}`;
// Adds a full stop, and a capital unless the first word is a name such as pass_rate or bot.py.
const sentence = (text) => text.replace(/^[a-z](?![\w-]*[_:.]\S)/, (letter) => letter.toUpperCase()).replace(/[^.!?]$/, "$&.");
const date = (text) => new Date(text).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

// A rate gets more digits where rounding would claim all or nothing.
function hundredths(rate) {
  const digits = [1, 2, 3, 4].find((n) => ![0, 100].includes(Math.abs(+(rate * 100).toFixed(n)))) ?? 1;
  return +(rate * 100).toFixed(digits);
}

const UNITS = {
  rate: (value) => `${hundredths(value)}%`,
  points: (value) => `${value > 0 ? "+" : ""}${hundredths(value)}`.replace("-", "−"),
  number: (value) => `${+value.toPrecision(4)}`.replace("-", "−"),
  seconds: (value) => (value < 1 ? `${+(value * 1000).toPrecision(3)} ms` : `${+value.toFixed(2)} s`),
  dollars: (value) => `$${value >= 1 ? value.toFixed(2) : +value.toPrecision(2)}`,
};

// For each status: its tone (a CSS class), a sign so that colour is not the only cue, and its words.
const MARKS = {
  pass: ["good", "✓", "Pass"], fail: ["bad", "✕", "Fail"], inconclusive: ["open", "?", "Undecided"],
  scored: ["plain", "·", "Scored"], error: ["open", "?", "No evidence"], uncertain: ["open", "?", "Uncertain"],
  better: ["good", "↑", "Better"], worse: ["bad", "↓", "Worse"], "not established": ["plain", "≈", "No clear change"],
  ship: ["good", "✓", "Ship"], hold: ["bad", "✕", "Hold"], canary: ["open", "→", "Canary"],
  promote: ["good", "✓", "Promote"], rollback: ["bad", "✕", "Roll back"], continue: ["open", "→", "Continue"],
  licensed: ["good", "✓", "May gate"], waived: ["open", "!", "Gates unchecked"], unlicensed: ["bad", "✕", "May not gate"],
};

function badge(status, words) {
  const [tone, sign, usualWords] = MARKS[status] ?? ["plain", "·", status];
  return h(`span.badge.${tone}`, h("span", { "aria-hidden": "true" }, sign), words ?? usualWords);
}

// Commands in our own sentences are set as code. Splitting on two groups gives plain text at every third place.
const withCode = (text) => text.split(/`([^`]+)`|(?<=: )(nofluke .+)$/).map((part, i) => (i % 3 && part ? h("code", part) : part));
const list = (lines) => h("ul.lines", lines.map((line) => h("li", withCode(line))));
const section = (title, ...children) => h("section", h("h2", title), children);

function table(label, head, rows) {
  const body = rows.map(([first, ...rest]) => h("tr", h("th", { scope: "row" }, first), rest.map((cell) => h("td", cell))));
  return h(".scroll", { tabindex: 0, role: "group", "aria-label": label },
    h("table", h("thead", h("tr", head.map((name) => h("th", { scope: "col" }, name)))), h("tbody", body)));
}

// Runs a job, and puts its words or its error where a screen reader will hear them.
async function reporting(status, job) {
  try {
    fill(status, await job());
  } catch (error) {
    fill(status, h("span.problem", withCode(sentence(error.message))));
  }
}

function actionButton(words, job) {
  const status = h("span.muted", { role: "status" });
  return h("span.actions", h("button", { onclick: () => reporting(status, job) }, words), status);
}
