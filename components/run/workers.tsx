import type { ReactNode } from "react";
import { Card, Section } from "@/components/ui/page";
import { liveJobs } from "@/lib/run/fleet/fleet";
import { nameOf, workOf } from "@/lib/run/queries";
import type { Run } from "@/lib/run/state";
import { type WorkerStatus, workerStatuses, workerText } from "@/lib/view/workers";
import { useRun } from "./context";

function doing(run: Run, worker: WorkerStatus): string[] {
  return liveJobs(run)
    .filter(({ id }) => worker.jobs.includes(id))
    .map((job) => {
      const name = job.work === null ? "The whole" : nameOf(workOf(run, job.work));
      return `${name} (${"role" in job ? job.role : "gate"})`;
    });
}

/** Who is connected to a run's queue, and what each is doing for it. */
export function Workers(): ReactNode {
  const { run, driverAlive } = useRun();
  const workers = workerStatuses(run, driverAlive);
  const trouble = run.fleet?.seen?.trouble;
  const nobody = trouble ? `The queue cannot be reached: ${trouble}.` : "No worker is connected.";
  return (
    <Section title="Workers" description="This run's agents and gates run on other machines.">
      <Card>
        {workers.length === 0 && (
          <p className="p-4 text-muted">
            {driverAlive ? nobody : "They are listed while the run is going."}
          </p>
        )}
        <ul className="divide-y">
          {workers.map((worker, index) => (
            <li key={index} className="wrap-anywhere px-4 py-3">
              <p className="flex flex-wrap justify-between gap-x-4">
                <span className="font-medium">{worker.name}</span>
                <span>{doing(run, worker).join(", ")}</span>
              </p>
              <p className="text-muted text-xs">{workerText({ ...worker, jobs: [] })}</p>
            </li>
          ))}
        </ul>
      </Card>
    </Section>
  );
}
