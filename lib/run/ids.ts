export type Sha = string;
export type AttemptId = string;
export type GateId = string;
export type FindingId = string;
