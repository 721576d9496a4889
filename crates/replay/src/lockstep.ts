// Pi's side of lockstep.rs. It holds back every request until the driver sends it, and gives Pi a clock and ids that
// are the same in every run.
import crypto from "node:crypto";
import { syncBuiltinESMExports } from "node:module";
import { connect } from "node:net";
import { createInterface } from "node:readline";
import { type ExtensionAPI, getPackageDir } from "@earendil-works/pi-coding-agent";

type Order = { prompts: number; clock: number; send: number | null };
type Held = { sentAt: number; body: string; isAborted: boolean; send: () => Promise<string> };

const EPOCH = Date.UTC(2026, 0, 1);
// Shorter timers only let other work through, so they really run.
const SHORT_MS = 250;
const NEVER_MS = 2 ** 31 - 1;

const real = { setTimeout, clearTimeout };
const held = new Map<number, Held>();
const shortTimers = new Set<unknown>();
const longTimers = new Map<NodeJS.Timeout, { due: number; run: () => void }>();
const count = { requests: 0, ids: 0, prompts: 0, runs: 0, tools: 0 };
let clock = 0;

function takeOverIds(): void {
  crypto.randomUUID = () => {
    const hex = crypto.hash("md5", String(count.ids++));
    return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-8${hex.slice(17, 20)}-${hex.slice(20)}`;
  };
  syncBuiltinESMExports();
}

function takeOverTime(): void {
  performance.now = () => clock;
  Date.now = () => EPOCH + clock;
  globalThis.Date = new Proxy(Date, {
    construct: (date, parts, target) => Reflect.construct(date, parts.length ? parts : [Date.now()], target),
  });
  globalThis.setTimeout = ((callback: (...rest: unknown[]) => void, ms = 0, ...rest: unknown[]) => {
    const run = () => {
      clearTimeout(timer);
      callback(...rest);
    };
    // A tool's time limit is for a real program.
    const isLong = ms > SHORT_MS && !count.tools;
    const timer = real.setTimeout(run, isLong ? NEVER_MS : ms);
    if (isLong) longTimers.set(timer, { due: clock + Math.ceil(ms), run });
    if (ms <= SHORT_MS) shortTimers.add(timer);
    return timer;
  }) as typeof setTimeout;
  globalThis.clearTimeout = (timer) => {
    shortTimers.delete(timer);
    longTimers.delete(timer as NodeJS.Timeout);
    real.clearTimeout(timer);
  };
}

function takeOverRequests(): void {
  const fetch = globalThis.fetch;
  globalThis.fetch = (url, options = {}) =>
    new Promise((resolve, reject) => {
      // The system prompt says where Pi is installed.
      const body = String(options.body).replaceAll(JSON.stringify(getPackageDir()).slice(1, -1), "/pi");
      const send = async () => {
        const response = await fetch(url, { ...options, body, signal: null });
        const text = await response.text();
        resolve(new Response(text, response));
        return text;
      };
      const request = { sentAt: clock, body: body.toWellFormed(), isAborted: false, send };
      held.set(count.requests++, request);
      options.signal?.addEventListener("abort", () => {
        request.isAborted = true;
        reject(options.signal?.reason);
      });
    });
}

/** Waits until Pi can do nothing more without an answer or the clock. */
async function rest(prompts: number): Promise<void> {
  const isWorking = () => process.getActiveResourcesInfo().some((kind) => /^(Immediate|FSReq|CloseReq)/.test(kind));
  for (let quietRounds = 0; quietRounds < 3; quietRounds++) {
    await new Promise((resolve) => real.setTimeout(resolve, count.tools ? 5 : 0));
    if (count.tools || shortTimers.size || count.prompts < prompts || isWorking()) quietRounds = -1;
  }
}

async function obey(order: Order): Promise<object> {
  clock = order.clock;
  for (const timer of longTimers.values()) if (timer.due <= clock) timer.run();
  const response = order.send === null ? "" : await held.get(order.send)?.send();
  held.delete(order.send ?? -1);
  await rest(order.prompts);
  const requests = [...held].map(([id, { sentAt, body, isAborted }]) => ({ id, sentAt, body, isAborted }));
  const timers = [...longTimers.values()].map((timer) => timer.due);
  return { response, held: requests, timers, runs: count.runs };
}

async function serve(): Promise<void> {
  const socket = connect({ host: "127.0.0.1", port: Number(process.env.LOCKSTEP_PORT), noDelay: true });
  delete process.env.LOCKSTEP_PORT;
  let isCounting = false;
  for await (const line of createInterface({ input: socket })) {
    // Only now, for a listener before Pi's own would take its first command away.
    if (!isCounting) process.stdin.on("data", (data) => (count.prompts += String(data).split("\n").length - 1));
    isCounting = true;
    socket.write(JSON.stringify(await obey(JSON.parse(line) as Order)) + "\n");
  }
}

export default (pi: ExtensionAPI): void => {
  takeOverIds();
  takeOverTime();
  takeOverRequests();
  pi.on("tool_execution_start", () => void count.tools++);
  pi.on("tool_execution_end", () => void count.tools--);
  pi.on("agent_settled", () => void count.runs++);
  void serve();
};
