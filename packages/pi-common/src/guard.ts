// Runs a wasm module so that a trap ends the calls in flight, and never Pi.
import { readFileSync } from "node:fs";

type Glue = {
  initSync(options: { module: WebAssembly.Module }): unknown;
  start(host: object, register: boolean): void;
  handle(kind: string, name: string, call: Call): unknown;
  invoke(id: number, args: unknown[]): unknown;
};

/** What Pi passed to a handler. */
export type Call = { input: unknown } & Record<string, unknown>;

/** Every way into the module goes through here. The first call makes an instance, and so does the first after a trap. */
export class Guard {
  /** What the module sees of JavaScript. */
  host: object = {};
  // Both are read now, so that an upgrade while Pi runs cannot pair one's old form with the other's new.
  private readonly bytes: Uint8Array<ArrayBuffer>;
  // As text, not imported: each instance needs its own glue, and /reload must see an upgrade.
  private readonly glue: string;
  // Destructors do not run on a trap, so what they would release is listed here.
  private readonly owned = new Map<unknown, () => void>();
  private module: WebAssembly.Module | undefined;
  private instance: Glue | undefined;

  constructor(dist: URL) {
    this.bytes = readFileSync(new URL("module.wasm", dist));
    this.glue = readFileSync(new URL("glue.js", dist), "utf8");
  }

  get isRunning(): boolean {
    return this.instance !== undefined;
  }

  /** Compiles on another thread, for a module that will soon be needed. If that fails, its first call says so. */
  prepare(): void {
    WebAssembly.compile(this.bytes).then(
      (module) => (this.module ??= module),
      () => undefined,
    );
  }

  /** Throws, or gives a promise that rejects, if the module traps before it has answered. */
  handle(kind: string, name: string, call: Call): unknown {
    return this.enter(this.instance ?? this.instantiate(), (glue) => glue.handle(kind, name, call));
  }

  /** A function that calls a Rust closure of this instance, and gives `undefined` once the instance has trapped. */
  callback(id: number): (...args: unknown[]) => unknown {
    const instance = this.instance;
    return (...args) => {
      try {
        return instance && instance === this.instance ? this.enter(instance, (glue) => glue.invoke(id, args)) : undefined;
      } catch {
        return undefined;
      }
    };
  }

  /** A promise that Rust settles, or else the trap does. */
  deferred(): PromiseWithResolvers<unknown> {
    const deferred = Promise.withResolvers<unknown>();
    const done = (): void => this.disown(deferred);
    this.own(deferred, () => deferred.reject(new Error("The wasm module trapped")));
    deferred.promise.then(done, done);
    return deferred;
  }

  own(thing: unknown, release: () => void): void {
    this.owned.set(thing, release);
  }

  disown(thing: unknown): void {
    this.owned.delete(thing);
  }

  private instantiate(): Glue {
    const glue = (new Function(`${this.glue}\nreturn wasm_bindgen;`) as () => Glue)();
    glue.initSync({ module: (this.module ??= new WebAssembly.Module(this.bytes)) });
    this.instance = glue;
    this.enter(glue, () => glue.start(this.host, false));
    return glue;
  }

  private enter(glue: Glue, call: (glue: Glue) => unknown): unknown {
    try {
      const result = call(glue);
      // A nested call may have trapped, and then this one's answer cannot be trusted.
      if (glue !== this.instance) throw new Error("The wasm module trapped");
      return result;
    } catch (error) {
      if (glue === this.instance) this.instance = undefined;
      if (!this.instance) this.release();
      throw error;
    }
  }

  private release(): void {
    const releases = [...this.owned.values()];
    this.owned.clear();
    for (const release of releases) {
      try {
        release();
      } catch {
        // A lock that stays behind is named by the next save's error.
      }
    }
  }
}
