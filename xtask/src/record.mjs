// Prints what a built module registers with Pi, as the calls that the loader repeats at each start.
import { readFileSync } from "node:fs";
import { argv, stdout } from "node:process";

/** @type {[method: string, ...args: unknown[]][]} */
const calls = [];
/** @param {object} _ @param {string} method */
const get = (_, method) => (/** @type {unknown[]} */ ...args) => calls.push([method, ...args]);

const glue = new Function(`${readFileSync(`${argv[2]}/glue.js`, "utf8")}\nreturn wasm_bindgen;`)();
glue.initSync({ module: readFileSync(`${argv[2]}/module.wasm`) });
glue.start(new Proxy({}, { get }), true);

const other = calls.find(([method]) => !/^(register|subscribe)/.test(method));
if (other) throw new Error(`register() may only register, but it called ${other[0]}`);
stdout.write(JSON.stringify(calls));
