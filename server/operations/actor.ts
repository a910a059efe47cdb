import type { Batch } from "@/lib/batch/state";
import { type Actor, actorName } from "@/lib/run/actors";
import { liveJobs } from "@/lib/run/fleet/fleet";
import { openRepository, type Repository } from "@/server/git/repository";
import { dataFolderVariable } from "@/server/paths";
import { listProcesses, type ProcessRow } from "@/server/process/table";
import { markerVariable } from "@/server/process/tree";
import { logFolder } from "@/server/store/files";
import { projectBatches, projectWith } from "@/server/store/find-project";
import { repositoriesOf } from "@/server/store/open-batch";
import { isDriverAlive, openRun } from "@/server/store/open-run";
import { send } from "@/server/store/send";
import { runLogs } from "@/server/store/store";

const MARKED = "WEFT_MARK_";

/** This process, its ancestors and their groups' leaders, as far as Weft marked them. */
async function markedLineage(): Promise<ProcessRow[]> {
  const rows = new Map((await listProcesses(false)).map((row) => [row.pid, row]));
  const lineage = new Set([rows.get(process.pid)]);
  for (const row of lineage) if (row) lineage.add(rows.get(row.parent)).add(rows.get(row.group));
  return [...lineage].flatMap((row) => (row?.hasInEnvironment(MARKED) ? row : []));
}

let lineage: Promise<ProcessRow[]> | undefined;

async function agentIn(repository: Repository, marked: ProcessRow[]): Promise<Actor | null> {
  const { WEFT_ROLE, WEFT_RUN, WEFT_TASK = null } = process.env;
  const logs = runLogs(repository);
  for (const log of logs.filter((each) => isDriverAlive({ repository, log: each }))) {
    for (const { id, work } of liveJobs(log.read())) {
      const mark = `${markerVariable(logFolder(repository, log.id, id))}=`;
      if (marked.some((row) => row.hasInEnvironment(mark)))
        return { kind: "agent", run: log.id, task: work };
    }
  }
  // A remote worker on this machine marks its agents in a way of its own.
  const named = WEFT_ROLE && logs.find(({ id }) => id === WEFT_RUN);
  return named ? { kind: "agent", run: named.id, task: WEFT_TASK } : null;
}

/**
 * The agent or gate of this repository that this process descends from, whatever it did to its
 * variables. In any other repository, such as one that its tests make, it is nobody's agent. The
 * repositories of a project count as one, and so does that of a project's `run`, wherever it is named.
 */
export async function agentBehind(cwd: string, run?: string): Promise<Actor | null> {
  lineage ??= markedLineage();
  const marked = await lineage;
  const { WEFT_ROLE, WEFT_RUN } = process.env;
  if (marked.length === 0 && !(WEFT_ROLE && WEFT_RUN)) return null;
  const repository = await openRepository(cwd).catch(() => null);
  const isHere = (batch: Batch): boolean => repositoriesOf(batch).includes(repository?.cwd ?? "");
  const projects = [projectWith(run) ?? [], projectBatches().filter(isHere)].flat();
  for (const root of new Set([cwd, ...projects.flatMap(repositoriesOf)])) {
    const each = root === cwd ? repository : await openRepository(root).catch(() => null);
    const agent = each && (await agentIn(each, marked));
    if (agent) return agent;
  }
  return null;
}

/** Whether it descends from an agent or a gate of any run that has the same data folder. */
export async function descendsFromAnyAgent(): Promise<boolean> {
  lineage ??= markedLineage();
  const mark = `${dataFolderVariable()}=`;
  return (await lineage).some((row) => row.hasInEnvironment(mark));
}

/** The user and the reviewers hear of what one of the run's agents tried. */
export async function noteRefusal(cwd: string, actor: Actor, command: string): Promise<void> {
  if (actor.kind !== "agent" || actor.run === null) return;
  const text = `${actorName(actor)} tried \`weft ${command}\`, which only a person may use. It was refused.`;
  send((await openRun(cwd, actor.run)).log, { type: "notice", text, work: actor.task });
}
