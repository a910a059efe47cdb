import { createReadStream, existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import type { TranscriptEntry } from "@/lib/agents/transcript";
import { printable } from "@/lib/printable";
import { orThrow } from "@/lib/refusal";
import { jobsNamed, type LoggedJob } from "@/lib/view/jobs";
import { runWithTask } from "@/server/operations/tasks/find";
import { transcriptFile } from "@/server/process/transcript";
import { logFolder } from "@/server/store/files";
import { isDriverAlive, type RunHandle } from "@/server/store/open-run";
import { type JsonOption, present } from "./edge";
import { colorsFor, indented } from "./views/style";
import { narrator } from "./watch";

export interface LogOptions extends JsonOption {
  run?: string;
  follow?: boolean;
}

const POLL_MS = 200;
const paint = colorsFor(process.stdout);

function entryText(entry: TranscriptEntry): string {
  switch (entry.type) {
    case "output":
      return printable(entry.text);
    case "text":
      return `${printable(entry.text)}\n`;
    case "command":
      return `${paint.bold(printable(`$ ${entry.command}`))}\n`;
    case "tool-call":
      return `${paint.cyan(printable(`→ ${entry.name} ${entry.summary}`))}\n`;
    case "tool-result":
      return entry.output.trim() && `${paint.dim(indented(entry.output.trimEnd(), 2))}\n`;
    case "message":
      return `${paint.bold(printable(`Message received: ${entry.text}`))}\n`;
    case "notice":
      return `${paint.yellow(printable(`! ${entry.text}`))}\n`;
  }
}

/** Reads each job's transcript from where it was last left. */
class Transcripts {
  private readonly offsets = new Map<string, number>();

  constructor(private readonly handle: RunHandle) {}

  async *newEntries(job: string): AsyncGenerator<TranscriptEntry> {
    const file = transcriptFile(logFolder(this.handle.repository, this.handle.log.id, job));
    if (!existsSync(file)) return;
    let offset = this.offsets.get(job) ?? 0;
    let unfinished = "";
    for await (const chunk of createReadStream(file, { start: offset, encoding: "utf8" })) {
      const lines = (unfinished + chunk).split("\n");
      unfinished = lines.pop() ?? "";
      for (const line of lines) {
        offset += Buffer.byteLength(line) + 1;
        this.offsets.set(job, offset);
        try {
          yield JSON.parse(line) as TranscriptEntry;
        } catch {
          // A line that a crash cut short.
        }
      }
    }
  }
}

function write(text: string): Promise<void> {
  return new Promise((resolve) => process.stdout.write(text, () => resolve()));
}

/** Calls `show` once, or with --follow until `isOver` or the driver has gone. */
async function repeat(
  handle: RunHandle,
  { follow }: LogOptions,
  show: () => Promise<void>,
  isOver: () => boolean = () => false,
): Promise<void> {
  while (follow && isDriverAlive(handle) && !isOver()) {
    await show();
    await delay(POLL_MS);
  }
  await show();
}

async function showEvents(handle: RunHandle, options: LogOptions): Promise<void> {
  const news = narrator(handle, 0);
  const lines: string[] = [];
  await repeat(handle, options, async () => {
    if (options.json) for (const line of news()) lines.push(line);
    else for (const line of news()) await write(`${line}\n`);
  });
  if (options.json) present(options, { run: handle.log.id, lines }, () => "");
}

async function showTranscripts(
  handle: RunHandle,
  name: string,
  options: LogOptions,
): Promise<void> {
  const transcripts = new Transcripts(handle);
  const collected = new Map<string, LoggedJob & { entries: TranscriptEntry[] }>();
  let showing: string | null = null;
  const show = async (): Promise<void> => {
    for (const job of orThrow(jobsNamed(handle.log.read(), name))) {
      const entries = collected.get(job.id)?.entries ?? [];
      collected.set(job.id, { ...job, entries });
      for await (const entry of transcripts.newEntries(job.id)) {
        if (options.json) {
          entries.push(entry);
          continue;
        }
        if (showing !== job.id) await write(`\n${paint.bold(printable(`── ${job.title}`))}\n`);
        showing = job.id;
        await write(entryText(entry));
      }
    }
  };
  const isOver = (): boolean =>
    ["done", "failed", "cancelled"].includes(handle.log.read().work.get(name)?.phase ?? "");
  await repeat(handle, options, show, isOver);
  if (options.json)
    present(options, { run: handle.log.id, jobs: [...collected.values()] }, () => "");
  else if (showing === null) await write("There is no output yet.\n");
}

export async function showLogs(task: string | undefined, options: LogOptions): Promise<void> {
  const handle = await runWithTask(process.cwd(), { run: options.run, task: task ?? "" });
  await (task === undefined ? showEvents(handle, options) : showTranscripts(handle, task, options));
}
