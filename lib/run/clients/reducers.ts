import type { Reducers } from "@/lib/run/draft";
import { workOf } from "@/lib/run/queries";
import type { ClientEvent } from "./types";

export const clientReducers: Reducers<ClientEvent> = {
  "tasks-dispatched"(draft, { tasks, client }) {
    for (const id of tasks) draft.work(id, { dispatch: { client, collected: null } });
  },
  "result-collected"(draft, { work, result }) {
    const { dispatch } = workOf(draft.run, work);
    draft.work(work, { dispatch: dispatch && { ...dispatch, collected: result } });
  },
  "role-session-started"({ run }, { goal }) {
    run.roleSession = { goal, active: true, epoch: (run.roleSession?.epoch ?? 0) + 1 };
  },
  "role-session-resumed"({ run }) {
    run.roleSession &&= { ...run.roleSession, epoch: run.roleSession.epoch + 1 };
  },
  "role-session-ended"({ run }) {
    run.roleSession &&= { ...run.roleSession, active: false };
  },
  "graph-revised"({ run }) {
    run.revision += 1;
  },
  "integration-claimed"(draft, { work, holder, seq }) {
    draft.work(work, { integration: { id: `i${seq}`, holder } });
  },
  "integration-closed"(draft, { work }) {
    draft.work(work, { integration: null });
  },
};
