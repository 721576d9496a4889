// Before 1.11, Pi takes no classifier from models.json. This declares them there, on Pi's own client.
import { readFileSync } from "node:fs";
import { builtinProviders } from "@earendil-works/pi-ai/providers/all";
import * as sdk from "@earendil-works/pi-coding-agent";

export default (pi: sdk.ExtensionAPI): void => {
  const classify = builtinProviders().find((provider) => provider.id === "typesafe")?.classify;
  if (!classify || sdk.VERSION.localeCompare("1.11.0", "en", { numeric: true }) >= 0) return;
  const catalog = JSON.parse(readFileSync(`${sdk.getAgentDir()}/models.json`, "utf8")) as { providers: Record<string, sdk.ProviderConfig> };
  const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  for (const [name, provider] of Object.entries(catalog.providers)) {
    if (!provider.models?.some((model) => model.type === "classifier")) continue;
    const models = provider.models.map((model) => ({ ...model, name: model.id, cost }));
    pi.registerProvider(name, { ...provider, models, classifiers: { "typesafe-system-one": { classify } } });
  }
};
