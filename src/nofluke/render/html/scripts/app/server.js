// Asks `nofluke view`, and knows whether it still answers.

import { redraw } from "nofluke/lib/screen.js";

const TOKEN = new URLSearchParams(location.search).get("token");
const FORBIDDEN = 403; // another `nofluke view`, with another token, has taken the port

/** `lostBecause` is empty while the server answers. */
export const connection = { lastAnswer: Date.now(), lostBecause: "" };

/** @param {string} why */
function lose(why) {
  connection.lostBecause = why;
  redraw();
  return new Error(why);
}

/**
 * @param {string} route
 * @param {RequestInit} options
 */
async function ask(route, options) {
  let response;
  let answer;
  try {
    response = await fetch(`/api/${route}`, { ...options, headers: { Authorization: `Bearer ${TOKEN}` } });
    answer = await response.text();
  } catch {
    throw lose("`nofluke view` is no longer running.");
  }
  if (response.status === FORBIDDEN)
    throw lose("`nofluke view` was started again. Open the address that it printed.");
  if (connection.lostBecause) redraw();
  connection.lostBecause = "";
  if (response.ok) {
    connection.lastAnswer = Date.now();
    return JSON.parse(answer);
  }
  const isOurs = response.headers.get("Content-Type")?.startsWith("application/json");
  throw new Error(isOurs ? JSON.parse(answer).sentence : "nofluke met an error. Its terminal says more.");
}

/**
 * @param {string} route
 * @param {Record<string, string>} values
 */
export function get(route, values = {}) {
  return ask(`${route}?${new URLSearchParams(values)}`, {});
}

/**
 * @param {string} route
 * @param {object} values
 */
export function post(route, values) {
  return ask(route, { method: "POST", body: JSON.stringify(values) });
}
