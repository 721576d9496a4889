// Connects a ferropi wasm module to Pi. The other half is the pi-bridge crate.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Writable } from "node:stream";
import * as ai from "@earendil-works/pi-ai";
import * as sdk from "@earendil-works/pi-coding-agent";
import * as tui from "@earendil-works/pi-tui";
import { compaction } from "./compaction.ts";
import { dropTornLine, nodeFiles, stands } from "./files.ts";
import { Guard } from "./guard.ts";
import { payloads } from "./payloads.ts";
import { drawn, edit, type Screen, show } from "./terminal.ts";

type Context = sdk.ExtensionContext;
type Model = ai.Model<ai.Api>;
type Manifest = { name: string; version: string; dependencies?: Record<string, string> };
type Recorded = [method: string, ...args: unknown[]][];
type OnCrash = { result?: unknown; report?: [name: string, text: string] | null };
type Subscribe = (event: string, handler: (event: unknown, ctx: Context) => unknown) => () => void;
type Send = (context: unknown, options: unknown) => Promise<ai.AssistantMessage>;
type OnPiece = (piece: string | false, isText: boolean) => void;
type Compact = Parameters<typeof sdk.compact>;

/** Starts the extension whose package holds `entryUrl`. */
export function load(pi: sdk.ExtensionAPI, entryUrl: string): void {
  const consumer = readJson<Manifest>(new URL("package.json", entryUrl));
  const common = readJson<Manifest>(new URL("../package.json", import.meta.url));
  const pinned = consumer.dependencies?.[common.name];
  if (pinned !== common.version) {
    throw new Error(`${consumer.name} needs ${common.name} ${pinned}, but found ${common.version}. Install it again.`);
  }
  const guard = new Guard(new URL("dist/", entryUrl));
  const registrar = registrations(pi, guard, consumer.name) as Record<string, (...args: unknown[]) => void>;
  guard.host = { ...registrar, ...services(pi, guard), ...payloads(pi), ...compaction(pi), files: nodeFiles(guard) };
  // They were recorded when the package was built, so Pi's start does not wait for the module.
  for (const [method, ...args] of readJson<Recorded>(new URL("dist/registrations.json", entryUrl))) registrar[method]?.(...args);
}

function readJson<T>(url: URL): T {
  return JSON.parse(readFileSync(url, "utf8")) as T;
}

function log(line: string): void {
  process.stderr.write(`${line}\n`);
}

/** What Pi keeps calling. None of it belongs to one instance of the module, so it outlives a trap. */
function registrations(pi: sdk.ExtensionAPI, guard: Guard, packageName: string): object {
  const crashed = `${packageName} hit an internal error and was restarted.`;
  const subscriptions = new Map<string, () => void>();
  const hidden: sdk.ToolDefinition[] = [];
  let areOffered = false;
  let latest: Context | undefined;
  let neededTrust = false;

  function note(event: string, ctx: Context): void {
    latest = ctx;
    if (event === "session_start") neededTrust = sdk.hasTrustRequiringProjectResources(ctx.cwd);
  }

  async function handle(kind: string, name: string, input: unknown, ctx: Context, onCrash: OnCrash): Promise<unknown> {
    note(name, ctx);
    try {
      return await guard.handle(kind, name, { input, ctx });
    } catch {
      const [extension, content] = onCrash.report ?? [packageName, crashed];
      try {
        if (ctx.hasUI) ctx.ui.notify(content, "error");
        else log(`[${extension}] ${content}`);
      } catch {
        log(crashed);
      }
      return onCrash.result ?? undefined;
    }
  }

  function registerTool(definition: sdk.ToolDefinition): void {
    const { name } = definition;
    pi.registerTool({
      ...definition,
      async execute(_id, input, signal, onUpdate, ctx) {
        try {
          return await (guard.handle("tool", name, { input, signal, onUpdate, ctx }) as Promise<sdk.AgentToolResult<unknown>>);
        } catch {
          throw new Error(crashed);
        }
      },
      renderCall: (input, theme, { expanded }) => drawn(guard, "call", name, { input, theme, expanded }),
      renderResult: (input, options, theme) => drawn(guard, "result", name, { input, theme, ...options }),
    });
  }

  return {
    neededTrust: (): boolean => neededTrust,
    subscribeOnceUsed(event: string, file?: string): void {
      const isIn = (folder: string): boolean => file !== undefined && stands(join(folder, file));
      if (event === "session_start" && isIn(sdk.getAgentDir())) guard.prepare();
      (pi.on as Subscribe)(event, (input, ctx) => {
        note(event, ctx);
        const isWanted = guard.isRunning || isIn(sdk.getAgentDir()) || isIn(join(ctx.cwd, ".pi"));
        return isWanted ? handle("event", event, input, ctx, {}) : undefined;
      });
    },
    subscribe(event: string, onCrash: OnCrash): void {
      if (subscriptions.has(event)) return;
      if (event === "session_start") guard.prepare();
      subscriptions.set(event, (pi.on as Subscribe)(event, (input, ctx) => handle("event", event, input, ctx, onCrash)));
    },
    unsubscribe(event: string): void {
      subscriptions.get(event)?.();
      subscriptions.delete(event);
    },
    registerCommand(name: string, description: string): void {
      pi.registerCommand(name, {
        description,
        handler: async (input, ctx) => void (await handle("command", name, input, ctx, {})),
        getArgumentCompletions: async (input) => {
          try {
            return await (guard.handle("complete", name, { input, ctx: latest }) as Promise<tui.AutocompleteItem[] | null>);
          } catch {
            return null;
          }
        },
      });
    },
    registerTool,
    registerHiddenTool(definition: sdk.ToolDefinition): void {
      hidden.push(definition);
      registerTool({ ...definition, exposure: "hidden" });
    },
    dropTornLine(): void {
      const path = latest?.sessionManager.getSessionFile();
      if (path) dropTornLine(path);
    },
    offerTools(on: boolean): void {
      if (on === areOffered) return;
      areOffered = on;
      for (const definition of hidden) registerTool(on ? definition : { ...definition, exposure: "hidden" });
    },
    registerFlagIfGiven(name: string, description: string): void {
      if (process.argv.some((word) => word.split("=")[0] === `--${name}`)) pi.registerFlag(name, { type: "string", description });
    },
    registerEntryView(customType: string): void {
      pi.registerEntryRenderer(customType, (input, { expanded }, theme) => {
        const component = drawn(guard, "entry", customType, { input, theme, expanded });
        // Pi leaves a blank line for any component, even an empty one.
        return component.render(process.stdout.columns ?? 80).length > 0 ? component : undefined;
      });
    },
  };
}

/** Pi's modules, and the calls into them and into the runtime that need a JavaScript function or class. */
function services(pi: sdk.ExtensionAPI, guard: Guard): object {
  const aborts = new WeakMap<AbortSignal, Promise<unknown>>();
  let memory: unknown = null;
  return {
    pi,
    sdk,
    ai,
    tui,
    log,
    // In print mode Pi points the stream's own `write` at standard error, to keep stray logs out of its answer.
    print: (line: string): unknown => Writable.prototype.write.call(process.stdout, `${line}\n`, "utf8"),
    argv: process.argv,
    clock: (): number => performance.now(),
    sleep: (milliseconds: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, milliseconds).unref()),
    sleepAlive: (milliseconds: number): Promise<void> => new Promise((resolve) => setTimeout(resolve, milliseconds)),
    pause: (): Promise<void> => new Promise((resolve) => setImmediate(resolve)),
    remember: (value: unknown): void => void (memory = value),
    remembered: (): unknown => memory,
    callback: (id: number): unknown => guard.callback(id),
    deferred: (): unknown => guard.deferred(),
    disown: (thing: unknown): void => guard.disown(thing),
    watch(promise: unknown, settle: (fulfilled: boolean, value: unknown) => void): void {
      Promise.resolve(promise).then(
        (value) => settle(true, value),
        (error: unknown) => settle(false, error),
      );
    },
    newController(): AbortController {
      const controller = new AbortController();
      guard.own(controller, () => controller.abort());
      return controller;
    },
    // One listener a signal, however many requests wait on it.
    whenAborted(signal: AbortSignal): Promise<unknown> | undefined {
      if (signal.aborted) return undefined;
      if (!aborts.has(signal)) aborts.set(signal, new Promise((resolve) => signal.addEventListener("abort", resolve)));
      return aborts.get(signal);
    },
    hostOf: (url: string): string | undefined => URL.parse(url)?.hostname,
    ownValue: (error: unknown, key: string): unknown => Object.getOwnPropertyDescriptor(error, key)?.value,
    fuzzy: (query: string, texts: string[]): number[] => tui.fuzzyFilter([...texts.keys()], query, (i) => texts[i] ?? ""),
    savedTrust: (cwd: string): boolean | null => new sdk.ProjectTrustStore(sdk.getAgentDir()).get(cwd),
    customData: (ctx: Context, customType: string): unknown[] =>
      ctx.sessionManager.getBranch().flatMap((it) => (it.type === "custom" && it.customType === customType ? [it.data] : [])),
    async follow(stream: ai.AssistantMessageEventStream, onPiece: OnPiece): Promise<ai.AssistantMessage> {
      for await (const event of stream) {
        if ("delta" in event ? event.delta : event.type.endsWith("_end")) onPiece("delta" in event && event.delta, event.type === "text_delta");
      }
      return stream.result();
    },
    // An exception is the only way to stop Pi from sending.
    payloadGate: (replace: (built: unknown) => unknown) => (built: unknown): unknown => {
      const payload = replace(built);
      if (!payload) throw new Error("The request was withheld");
      return payload;
    },
    compactionSettings: (model?: Model): unknown =>
      sdk.SettingsManager.inMemory({ compaction: pi.getSettings().compaction }).getCompactionSettings(model),
    compact: (ctx: Context, customInstructions?: string): Promise<unknown> =>
      new Promise((onComplete, onError) => ctx.compact({ customInstructions, onComplete, onError })),
    summarise(preparation: Compact[0], model: Model, focus: Compact[4], signal: AbortSignal, level: Compact[6], send: Send): unknown {
      // compact() reads nothing of a stream but its result.
      const stream = (_model: Model, context: unknown, options: unknown): unknown => ({ result: () => send(context, options) });
      return sdk.compact(preparation, model, undefined, undefined, focus, signal, level, stream as Compact[7]);
    },
    edit: (ctx: Context, title: string, text: string): unknown =>
      edit(ctx, title, text, sdk.SettingsManager.inMemory(pi.getSettings()).getExternalEditorCommand()),
    show: (ctx: Context, ...screen: Screen): unknown => show(guard, ctx, screen),
  };
}
