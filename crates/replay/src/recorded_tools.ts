// Stands in for every tool of a recording, and answers each call with its recorded result.
import { readFileSync } from "node:fs";
import { type ExtensionAPI, getAgentDir } from "@earendil-works/pi-coding-agent";

type Recorded = { names: string[]; results: Record<string, { text: string; isError: boolean }> };

export default (pi: ExtensionAPI): void => {
  const { names, results } = JSON.parse(readFileSync(`${getAgentDir()}/recording.json`, "utf8")) as Recorded;
  for (const name of names) {
    pi.registerTool({
      name,
      label: name,
      description: name,
      parameters: { type: "object", properties: {} },
      executionMode: "sequential",
      async execute(id) {
        const { text, isError } = results[id];
        if (isError) throw new Error(text);
        return { content: [{ type: "text", text }], details: undefined };
      },
    });
  }
};
