// The pi-common crate's FileSystem and Tree traits on node:fs.
import * as fs from "node:fs";
import { join } from "node:path";
import type { Guard } from "./guard.ts";

type Stat = { kind: string; identity: string; age: number };

const { O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_NOFOLLOW, O_NONBLOCK } = fs.constants;

const BATCH_BYTES = 1 << 20;
const SMALL_BYTES = 1 << 16;

export function nodeFiles(guard: Guard): object {
  let batch = Buffer.alloc(0);
  return {
    join,
    uuid: (): string => crypto.randomUUID(),
    resolve: (path: string): string => fs.realpathSync.native(path),
    link: (from: string, to: string): void => fs.linkSync(from, to),
    makeFolder: (path: string): unknown => fs.mkdirSync(path, { recursive: true }),
    inspect(path: string): Stat | undefined {
      const found = fs.lstatSync(path, { bigint: true, throwIfNoEntry: false });
      return found && stat(found);
    },
    read: (path: string, offset: number, most: number): Uint8Array =>
      opened(path, O_RDONLY, (file) => {
        // The module copies the bytes at once, so one buffer serves every read of a usual size.
        if (batch.length < BATCH_BYTES && most > SMALL_BYTES) batch = Buffer.allocUnsafe(BATCH_BYTES);
        const size = Math.max(0, Math.min(most, fs.fstatSync(file).size - offset));
        const bytes = size <= batch.length ? batch : Buffer.allocUnsafe(size);
        return bytes.subarray(0, fs.readSync(file, bytes, 0, size, offset));
      }),
    // Not readline, which also breaks lines at U+2028. A torn line is passed over, as Pi does.
    async readJsonLines(path: string): Promise<unknown[]> {
      const values: unknown[] = [];
      let open = "";
      const take = (line: string): void => {
        try {
          values.push(JSON.parse(line.trim()));
        } catch {
          // Torn, or blank.
        }
      };
      for await (const chunk of fs.createReadStream(path, { encoding: "utf8", highWaterMark: BATCH_BYTES })) {
        const lines = (chunk as string).split("\n");
        lines[0] = open + lines[0];
        open = lines.pop() ?? "";
        lines.forEach(take);
      }
      take(open);
      return values;
    },
    // Lists cross as one string: a name holds neither a slash nor a NUL.
    list: (path: string): string =>
      fs.readdirSync(path, { withFileTypes: true }).map((entry) => `${kind(entry)}/${entry.name}`).join("\0"),
    readMany(paths: string, most: number): { bytes: Uint8Array; sizes: Int32Array } {
      if (batch.length < BATCH_BYTES + most) batch = Buffer.allocUnsafe(BATCH_BYTES + most);
      const sizes: number[] = [];
      let end = 0;
      for (const path of paths.split("\0")) {
        if (end > BATCH_BYTES) break;
        try {
          const size = opened(path, O_RDONLY, (file) => fs.readSync(file, batch, end, most, 0));
          sizes.push(size);
          end += size;
        } catch {
          sizes.push(-1);
        }
      }
      return { bytes: batch.subarray(0, end), sizes: Int32Array.from(sizes) };
    },
    create: (path: string): Stat =>
      opened(path, O_WRONLY | O_CREAT | O_EXCL, (file) => {
        guard.own(path, () => fs.unlinkSync(path));
        // A save is synchronous, so by the next microtask the path is no longer ours.
        queueMicrotask(() => guard.disown(path));
        return stat(fs.fstatSync(file, { bigint: true }));
      }),
    write: (path: string, bytes: Uint8Array): void =>
      opened(path, O_WRONLY, (file) => {
        fs.writeFileSync(file, bytes);
        fs.fsyncSync(file);
      }),
    rename: (from: string, to: string): void => fs.renameSync(from, to),
    remove(path: string): void {
      guard.disown(path);
      fs.unlinkSync(path);
    },
    syncFolder(path: string): void {
      if (process.platform !== "win32") opened(path, O_RDONLY, fs.fsyncSync);
    },
  };
}

/** Whether anything may be at a path. A broken link or an error counts, so that the module can name it. */
export function stands(path: string): boolean {
  try {
    return fs.lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    return true;
  }
}

/** Cuts a file back to its last line break. That needs no free space. */
export function dropTornLine(path: string): void {
  opened(fs.realpathSync(path), O_RDWR, (file) => {
    const [size, block] = [fs.fstatSync(file).size, Buffer.allocUnsafe(BATCH_BYTES)];
    for (let end = size; end > 0; end -= BATCH_BYTES) {
      const start = Math.max(0, end - BATCH_BYTES);
      const at = block.subarray(0, fs.readSync(file, block, 0, end - start, start)).lastIndexOf("\n");
      if (at >= 0) return start + at + 1 < size ? fs.ftruncateSync(file, start + at + 1) : undefined;
    }
  });
}

function opened<T>(path: string, flags: number, use: (file: number) => T): T {
  const file = fs.openSync(path, flags | O_NOFOLLOW | O_NONBLOCK, 0o600);
  try {
    return use(file);
  } finally {
    fs.closeSync(file);
  }
}

function stat(found: fs.BigIntStats): Stat {
  return {
    kind: kind(found),
    identity: `${found.dev}:${found.ino}`,
    age: Math.max(0, Math.floor((Date.now() - Number(found.mtimeMs)) / 1000)),
  };
}

function kind(found: fs.BigIntStats | fs.Dirent): string {
  return found.isFile() ? "file" : found.isDirectory() ? "folder" : found.isSymbolicLink() ? "symlink" : "other";
}
