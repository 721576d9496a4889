// What Pi really sent for the conversation. A `before_provider_request` handler cannot see what later handlers do
// to the payload, so this watches the result of the method that calls them all. It changes nothing.
import { type ExtensionAPI, type ExtensionContext, ExtensionRunner } from "@earendil-works/pi-coding-agent";

type Watch = { watchers: number; sent: WeakMap<object, unknown[]> };
type Runner = { sessionManager: object; emitBeforeProviderRequest?: (payload: unknown) => Promise<unknown>; [WATCH]?: Watch };

// For the sessions of this process that nobody takes from. Pi warms a cache this often during one reply at most.
const KEPT = 8;
// On Pi's own class, so that the method is wrapped once however often we are reloaded.
const WATCH = Symbol.for("ferropi.payloadsSinceReply");
const prototype = ExtensionRunner.prototype as unknown as Runner;

export function payloads(pi: ExtensionAPI): object {
  let stop: (() => void) | undefined;
  return {
    takePayloads: (ctx: ExtensionContext): unknown[] | undefined => stop && prototype[WATCH]?.sent.get(ctx.sessionManager)?.splice(0),
    watchPayloads(on: boolean): void {
      if (on === (stop !== undefined)) return;
      const watch = (prototype[WATCH] ??= wrap());
      watch.watchers += on ? 1 : -1;
      // Requests that went unwatched have outdated whatever is kept.
      watch.sent = new WeakMap();
      stop?.();
      // Pi calls the method only while the event has a handler.
      stop = on ? pi.on("before_provider_request", () => undefined) : undefined;
    },
  };
}

function wrap(): Watch {
  const watch: Watch = { watchers: 0, sent: new WeakMap() };
  const emit = prototype.emitBeforeProviderRequest;
  if (!emit) return watch;
  prototype.emitBeforeProviderRequest = async function (this: Runner, payload: unknown): Promise<unknown> {
    const sent = await emit.call(this, payload);
    if (watch.watchers > 0) watch.sent.set(this.sessionManager, [...(watch.sent.get(this.sessionManager) ?? []).slice(-KEPT), sent]);
    return sent;
  };
  return watch;
}
