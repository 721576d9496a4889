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

/** Every way into the module goes through here. After a trap, the next call gets a fresh instance. */
export class Guard {
  private readonly module: WebAssembly.Module;
  private readonly makeGlue: () => Glue;
  // Destructors do not run on a trap, so what they would release is listed here.
  private readonly owned = new Map<unknown, () => void>();
  private instance: Glue | undefined;
  private host: object = {};

  constructor(dist: URL) {
    this.module = new WebAssembly.Module(readFileSync(new URL("module.wasm", dist)));
    // Read as text, not imported: each instance needs its own glue, and /reload must see an upgrade.
    this.makeGlue = new Function(`${readFileSync(new URL("glue.js", dist), "utf8")}\nreturn wasm_bindgen;`) as () => Glue;
  }

  start(host: object): void {
    this.host = host;
    this.instantiate(true);
  }

  /** Throws, or gives a promise that rejects, if the module traps before it has answered. */
  handle(kind: string, name: string, call: Call): unknown {
    return this.enter(this.instance ?? this.instantiate(false), (glue) => glue.handle(kind, name, call));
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

  private instantiate(register: boolean): Glue {
    const glue = this.makeGlue();
    glue.initSync({ module: this.module });
    this.instance = glue;
    this.enter(glue, () => glue.start(this.host, register));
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
