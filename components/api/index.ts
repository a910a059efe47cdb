export { call, type InputOf, type OperationName, type OutputOf, read, workspacePath } from "./call";
export { type Action, type ActionOptions, useAction, useOperation, useRequestIds } from "./hooks";
export { ApiError, fetchBlob, fetchJson, isUnanswered, stream } from "./http";
