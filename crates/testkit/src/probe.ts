// Runs a test's JavaScript inside Pi, for what RPC has no command for.
import { writeFileSync } from "node:fs";
import * as ai from "@earendil-works/pi-ai";
import * as sdk from "@earendil-works/pi-coding-agent";

// Only the runner knows the other extensions' completions, and nothing hands it out.
const shared = globalThis as { testkitRunner?: { current?: sdk.ExtensionRunner } };
if (!shared.testkitRunner) {
  const runner: { current?: sdk.ExtensionRunner } = (shared.testkitRunner = {});
  const create = sdk.ExtensionRunner.prototype.createCommandContext;
  sdk.ExtensionRunner.prototype.createCommandContext = function () {
    runner.current = this;
    return create.call(this);
  };
}

export default (pi: sdk.ExtensionAPI): void =>
  pi.registerCommand("testkit-eval", {
    async handler(input, ctx) {
      const { code, file } = JSON.parse(input) as { code: string; file: string };
      try {
        const run = new Function("pi", "ctx", "sdk", "ai", "runner", `return (async () => {${code}\n})()`);
        writeFileSync(file, JSON.stringify({ value: await run(pi, ctx, sdk, ai, shared.testkitRunner?.current) }));
      } catch (error) {
        writeFileSync(file, JSON.stringify({ error: String(error) }));
      }
    },
  });
