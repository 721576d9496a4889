// Pi's TUI components around views that Rust draws.
import { type ExtensionContext, ExtensionEditorComponent } from "@earendil-works/pi-coding-agent";
import { type Component, Input } from "@earendil-works/pi-tui";
import type { Call, Guard } from "./guard.ts";

/** The Rust side of a screen. Each gives `undefined` after a trap. */
export type Screen = [
  render: (frame: object) => string[] | undefined,
  staysOpen: (key: unknown) => boolean | undefined,
  opened: (window: object) => unknown,
  traits: { overlay: boolean; hasPages: boolean },
];

const KEYS = [
  ["up", "tui.select.up"],
  ["down", "tui.select.down"],
  ["pageUp", "tui.select.pageUp"],
  ["pageDown", "tui.select.pageDown"],
  ["home", "tui.editor.cursorLineStart"],
  ["end", "tui.editor.cursorLineEnd"],
  ["confirm", "tui.select.confirm"],
  ["cancel", "tui.select.cancel"],
  ["tab", "tui.input.tab"],
] as const;

/** A part of the transcript. Pi renders every part on every frame, so the lines are kept. */
export function drawn(guard: Guard, part: string, name: string, call: Call): Component {
  let kept: { width: number; lines: string[] } | undefined;
  return {
    invalidate: (): void => void (kept = undefined),
    render(width: number): string[] {
      try {
        if (kept?.width !== width) kept = { width, lines: guard.handle(part, name, { ...call, width }) as string[] };
      } catch {
        kept = { width, lines: [] };
      }
      return kept.lines;
    },
  };
}

/** Pi's editor dialog with the cursor at the top, which `ui.editor` has no option for. */
export function edit(ctx: ExtensionContext, title: string, text: string, command?: string): Promise<string | undefined> {
  type Inside = { editor?: { getText(): string; setTextInternal?(text: string, cursor: "start"): void } };
  return ctx.ui.custom<string | undefined>((tui, _theme, keybindings, done) => {
    const dialog = new ExtensionEditorComponent(tui, keybindings, title, text, done, () => done(undefined), undefined, command);
    const { editor } = dialog as unknown as Inside;
    editor?.setTextInternal?.(editor.getText(), "start");
    return dialog;
  });
}

/** Gives a screen the keyboard until it closes. */
export function show(guard: Guard, ctx: ExtensionContext, [render, staysOpen, opened, traits]: Screen): Promise<void> {
  return ctx.ui.custom<void>((tui, theme, keybindings, done) => {
    const input = new Input();
    guard.own(input, done);
    // Pi mounts the component after this function returns, and only then can it be closed.
    setImmediate(() => opened({ redraw: (): void => tui.requestRender(), close: done }));
    return {
      capturesViewportInput: traits.hasPages,
      get focused(): boolean {
        return input.focused;
      },
      set focused(focused: boolean) {
        input.focused = focused;
      },
      render: (width: number): string[] => render({ width, height: tui.terminal.rows, theme, input }) ?? [],
      invalidate: (): void => input.invalidate(),
      dispose: (): void => guard.disown(input),
      handleInput(data: string): void {
        const key = KEYS.find(([, binding]) => keybindings.matches(data, binding))?.[0];
        if (!key || key === "home" || key === "end") input.handleInput(data);
        if (staysOpen(key ?? { typed: input.getValue() })) tui.requestRender();
        else done();
      },
    };
  }, { overlay: traits.overlay, overlayOptions: { width: "100%" } });
}
