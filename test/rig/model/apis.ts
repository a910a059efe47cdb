import { type Answer, type Conversation, textOf } from "./conversation";

/** Every answer is billed the same, so that tests can count on totals. */
export const INPUT_TOKENS = 100;
export const OUTPUT_TOKENS = 20;

interface Api {
  read(body): Omit<Conversation, "model" | "body" | "headers">;
  /** The server-sent events of one answer. */
  events(answer: Answer, id: string, model: string): string[];
}

function named(events): string[] {
  return events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}`);
}

function userText(messages): string {
  return messages
    .filter((message) => message.role === "user")
    .map((message) => textOf(message.content))
    .join("\n");
}

const anthropicMessages: Api = {
  read: ({ messages, tools = [] }) => ({
    prompt: userText(messages),
    results: messages
      .flatMap((message) => message.content)
      .filter((block) => block.type === "tool_result")
      .map((block) => textOf(block.content)),
    tools: tools.map((tool) => tool.name),
  }),
  events(answer, id, model) {
    const isText = "text" in answer;
    const block = isText
      ? { type: "text", text: "" }
      : { type: "tool_use", id: `toolu_${id}`, name: answer.tool, input: {} };
    const delta = isText
      ? { type: "text_delta", text: answer.text }
      : { type: "input_json_delta", partial_json: JSON.stringify(answer.input) };
    const usage = { input_tokens: INPUT_TOKENS, output_tokens: 1 };
    const message = { id: `msg_${id}`, type: "message", role: "assistant", model, usage };
    return named([
      { type: "message_start", message: { ...message, content: [], stop_reason: null } },
      { type: "content_block_start", index: 0, content_block: block },
      { type: "content_block_delta", index: 0, delta },
      { type: "content_block_stop", index: 0 },
      {
        type: "message_delta",
        delta: { stop_reason: isText ? "end_turn" : "tool_use" },
        usage: { output_tokens: OUTPUT_TOKENS },
      },
      { type: "message_stop" },
    ]);
  },
};

const openAiResponses: Api = {
  read: ({ input, tools = [] }) => ({
    prompt: userText(input),
    results: input
      .filter((item) => item.type === "function_call_output")
      .map((item) => textOf(item.output)),
    tools: tools.map((tool) => tool.name ?? tool.type),
  }),
  events(answer, id) {
    const item =
      "text" in answer
        ? {
            type: "message",
            id: `msg_${id}`,
            role: "assistant",
            content: [{ type: "output_text", text: answer.text }],
          }
        : {
            type: "function_call",
            call_id: `call_${id}`,
            name: answer.tool,
            namespace: answer.namespace,
            arguments: JSON.stringify(answer.input),
          };
    const usage = {
      input_tokens: INPUT_TOKENS,
      output_tokens: OUTPUT_TOKENS,
      total_tokens: INPUT_TOKENS + OUTPUT_TOKENS,
    };
    return named([
      { type: "response.created", response: { id } },
      { type: "response.output_item.done", output_index: 0, item },
      { type: "response.completed", response: { id, usage } },
    ]);
  },
};

function chatDelta(answer: Answer, id: string) {
  if ("text" in answer) return { role: "assistant", content: answer.text };
  const call = { name: answer.tool, arguments: JSON.stringify(answer.input) };
  return {
    role: "assistant",
    tool_calls: [{ index: 0, id: `call_${id}`, type: "function", function: call }],
  };
}

const chatCompletions: Api = {
  read: ({ messages, tools = [] }) => ({
    prompt: userText(messages),
    results: messages
      .filter((message) => message.role === "tool")
      .map((message) => textOf(message.content)),
    tools: tools.map((tool) => tool.function.name),
  }),
  events(answer, id, model) {
    const chunk = { id, object: "chat.completion.chunk", created: 0, model };
    const finish_reason = "text" in answer ? "stop" : "tool_calls";
    const usage = {
      prompt_tokens: INPUT_TOKENS,
      completion_tokens: OUTPUT_TOKENS,
      total_tokens: INPUT_TOKENS + OUTPUT_TOKENS,
    };
    const chunks = [
      { ...chunk, choices: [{ index: 0, delta: chatDelta(answer, id) }] },
      { ...chunk, choices: [{ index: 0, delta: {}, finish_reason }], usage },
    ];
    return [...chunks.map((each) => `data: ${JSON.stringify(each)}`), "data: [DONE]"];
  },
};

const geminiContent: Api = {
  read({ contents, tools = [] }) {
    const parts = contents.filter(({ role }) => role === "user").flatMap((each) => each.parts);
    return {
      prompt: textOf(parts),
      results: parts
        .flatMap((part) => part.functionResponse?.response ?? [])
        .map((response) => String(response.output ?? response.error)),
      tools: tools.flatMap((tool) => tool.functionDeclarations ?? []).map(({ name }) => name),
    };
  },
  events(answer) {
    const part =
      "text" in answer ? answer : { functionCall: { name: answer.tool, args: answer.input } };
    const candidate = { index: 0, content: { role: "model", parts: [part] }, finishReason: "STOP" };
    const usageMetadata = {
      promptTokenCount: INPUT_TOKENS,
      candidatesTokenCount: OUTPUT_TOKENS,
      totalTokenCount: INPUT_TOKENS + OUTPUT_TOKENS,
    };
    return [`data: ${JSON.stringify({ candidates: [candidate], usageMetadata })}`];
  },
};

/** By the end of the request's path. Gemini's has the model's name in it. */
export const APIS: Record<string, Api> = {
  ":streamGenerateContent": geminiContent,
  "/v1/messages": anthropicMessages,
  "/v1/responses": openAiResponses,
  "/v1/chat/completions": chatCompletions,
};
