// Tells the terminal driver that Pi has started its session, without drawing anything.
import { writeFileSync } from "node:fs";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";

export default (pi: ExtensionAPI): void => {
  pi.on("session_start", () => writeFileSync(`${process.env.HOME}/ready`, ""));
};
