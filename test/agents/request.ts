import { scratch } from "../process/helpers";

/** An `AgentRequest` for a worker in a scratch folder. */
export function agentRequest(changes = {}) {
  const place = scratch();
  return {
    ...place,
    worktree: place.cwd,
    provider: "script",
    custom: null,
    model: null,
    role: "worker",
    readOnly: false,
    permissions: "narrow",
    prompt: "Do the task.",
    env: {},
    extraFolders: [],
    resume: null,
    timeouts: { agent: 280, idle: 280 },
    onSession() {},
    ...changes,
  };
}

/** A `Mailbox` that the test fills. `send` settles once the message has been collected. */
export function mailbox() {
  const letters = [];
  const delivered: string[] = [];
  let onCollected = () => {};
  return {
    delivered,
    letters() {
      onCollected();
      return [...letters];
    },
    onDelivered: (id) => delivered.push(id),
    send(text) {
      const id = `m${letters.length + 1}`;
      letters.push({ id, text, hasArrived: false, isRepeat: false, sessions: [] });
      return new Promise<void>((resolve) => {
        onCollected = resolve;
      });
    },
  };
}
