// The program that node.py starts. It reads one request a line, and answers each before the next is sent.
"use strict";
const fs = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");
const readline = require("node:readline");
const { pathToFileURL } = require("node:url");
const vm = require("node:vm");
const { Worker } = require("node:worker_threads");

// Scripts may print whatever they like, so an answer is the line that starts with this.
const answerMark = process.argv[2];
const write = process.stdout.write.bind(process.stdout);

// A script in an endless loop would not notice that nofluke was killed. Another thread does.
const WATCH_PARENT = `setInterval(() => {
  try { process.kill(${process.ppid}, 0); } catch { process.kill(process.pid, "SIGKILL"); }
}, 1000);`;
new Worker(WATCH_PARENT, { eval: true }).unref();

// An export may be a promise that fails before anyone asks for it. That must not end the process.
process.on("unhandledRejection", () => {});

async function moduleAt(file) {
  try {
    return await import(pathToFileURL(file).href);
  } catch (error) {
    if (!/is not defined in ES module scope/.test(error?.message) || !file.endsWith(".js")) throw error;
    return { default: asCommonJs(file) };
  }
}

// For a CommonJS file in a package whose type is "module", which promptfoo accepts.
function asCommonJs(file) {
  const module = { exports: {} };
  const names = ["module", "exports", "require", "__filename", "__dirname"];
  const run = vm.compileFunction(fs.readFileSync(file, "utf8"), names, { filename: file });
  run(module, module.exports, createRequire(file), file, path.dirname(file));
  return module.exports;
}

const modules = new Map();

async function functionAt(file, name) {
  if (!modules.has(file)) modules.set(file, moduleAt(file));
  const module = await modules.get(file);
  const main = module.default?.default ?? module.default;
  const found = await (name ? (module[name] ?? module.default?.[name] ?? main?.[name]) : main);
  if (typeof found === "function") return found;
  const wanted = name ? `no function named ${name}` : "no default function";
  throw new Error(`${path.basename(file)} exports ${wanted}`);
}

// The file that `nofluke convert` writes loads the user's own scripts with this, so keep its name.
globalThis.noflukeFunctionAt = functionAt;

const ACTIONS = {
  load: async ({ file, name }) => void (await functionAt(file, name)),
  call: async ({ file, name, output, context }) => (await functionAt(file, name))(output, context),
  compile: ({ body, parameters }) => void vm.compileFunction(body, parameters), // this runs none of it
};

async function answerTo(line) {
  try {
    const request = JSON.parse(line);
    return JSON.stringify({ value: await ACTIONS[request.action](request) });
  } catch (error) {
    const place = /([^/\\\s(]+\.[cm]?js:\d+)/.exec(error?.stack ?? "")?.[1];
    const isUsersPlace = place && !place.startsWith(path.basename(__filename));
    return JSON.stringify({ error: isUsersPlace ? `${error} (${place})` : `${error}` });
  }
}

readline
  .createInterface({ input: process.stdin })
  .on("line", async (line) => write(`\n${answerMark}${await answerTo(line)}\n`))
  .on("close", () => process.exit());
