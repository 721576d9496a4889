// Has Pi make a compaction when we say so, or tell of one that it did not make. No extension API does either, so this
// reaches Pi's session object. On a Pi where that fails, both do nothing.
import { AgentSession, type CompactionEntry, type ExtensionAPI, type SettingsManager } from "@earendil-works/pi-coding-agent";

type Settings = ReturnType<SettingsManager["getCompactionSettings"]>;

export function compaction(pi: ExtensionAPI): object {
  let restore: (() => void) | undefined;

  function restoreThreshold(): void {
    restore?.();
    restore = undefined;
  }

  return {
    restoreThreshold,
    // On the session's own settings and for one call, so nothing is left to wrap twice after a reload.
    lowerThreshold(): boolean {
      restoreThreshold();
      const manager = sessionOf(pi)?.settingsManager;
      if (!manager?.getCompactionSettings) return false;
      const own = Object.getOwnPropertyDescriptor(manager, "getCompactionSettings");
      restore = () => void (own ? Object.defineProperty(manager, "getCompactionSettings", own) : Reflect.deleteProperty(manager, "getCompactionSettings"));
      manager.getCompactionSettings = (model) => {
        restoreThreshold();
        return lowered(manager.getCompactionSettings(model));
      };
      return true;
    },
    async announceCompaction(compactionEntry: CompactionEntry): Promise<void> {
      const runner = sessionOf(pi)?.extensionRunner;
      // We listen to it too, and are still in the call that asked for this.
      await Promise.resolve();
      await runner?.emit({ type: "session_compact", compactionEntry, fromExtension: true, reason: "threshold", willRetry: false });
    },
  };
}

/** Only the check that decides reads `enabled` and then the reserve. `/compact`, and so its hooks, get the real one. */
function lowered(settings: Settings): Settings {
  let isDeciding = false;
  return {
    keepRecentTokens: settings.keepRecentTokens,
    get reserveTokens(): number {
      const reserve = isDeciding ? Number.MAX_SAFE_INTEGER : settings.reserveTokens;
      isDeciding = false;
      return reserve;
    },
    get enabled(): boolean {
      isDeciding = true;
      return settings.enabled;
    },
  };
}

/** One process may hold many sessions. Ours is the one that answers a call of our own `pi`. */
function sessionOf(pi: ExtensionAPI): AgentSession | undefined {
  const { prototype } = AgentSession;
  const original = Object.getOwnPropertyDescriptor(prototype, "getActiveToolNames");
  if (!original) return undefined;
  const callers: AgentSession[] = [];
  prototype.getActiveToolNames = function (this: AgentSession): string[] {
    callers.push(this);
    return [];
  };
  try {
    pi.getActiveTools();
  } finally {
    Object.defineProperty(prototype, "getActiveToolNames", original);
  }
  return callers[0];
}
