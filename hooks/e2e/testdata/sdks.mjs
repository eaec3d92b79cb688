// An agent in each SDK, streaming. It takes the SDK's name and then one prompt for each turn, and finds its provider by the environment.
import { execSync } from "node:child_process";

const [name, ...prompts] = process.argv.slice(2);
const bash = ({ command }) => execSync(command, { encoding: "utf8" });
const schema = { type: "object", properties: { command: { type: "string" } }, required: ["command"], additionalProperties: false };
const cache = { type: "ephemeral" };
let history = [];

async function vercel(model) {
  const { streamText, jsonSchema, isStepCount } = await import("ai");
  const result = streamText({
    model, messages: history, stopWhen: isStepCount(100), tools: { bash: { inputSchema: jsonSchema(schema), execute: bash } },
    providerOptions: { anthropic: { cacheControl: cache }, openai: { store: false } },
    onError: ({ error }) => { throw error; },
  });
  await result.consumeStream();
  history.push(...(await result.responseMessages));
}

const turns = {
  async anthropic() {
    const client = new (await import("@anthropic-ai/sdk")).default();
    for (;;) {
      const request = { model: "claude-opus-5-6", max_tokens: 4096, cache_control: cache, tools: [{ name: "bash", input_schema: schema }], messages: history };
      const { content } = await client.messages.stream(request).finalMessage();
      history.push({ role: "assistant", content });
      const calls = content.filter((block) => block.type === "tool_use");
      if (calls.length === 0) return;
      history.push({ role: "user", content: calls.map(({ id, input }) => ({ type: "tool_result", tool_use_id: id, content: bash(input) })) });
    }
  },

  async "openai-responses"() {
    const client = new (await import("openai")).default();
    for (;;) {
      const tools = [{ type: "function", name: "bash", parameters: schema }];
      const { output } = await client.responses.stream({ model: "gpt-6.3-astra", store: false, include: ["reasoning.encrypted_content"], tools, input: history }).finalResponse();
      const calls = output.filter((item) => item.type === "function_call");
      history.push(...output, ...calls.map((call) => ({ type: "function_call_output", call_id: call.call_id, output: bash(JSON.parse(call.arguments)) })));
      if (calls.length === 0) return;
    }
  },

  async "openai-chat"() {
    const client = new (await import("openai")).default();
    for (;;) {
      const tools = [{ type: "function", function: { name: "bash", parameters: schema } }];
      const message = await client.chat.completions.stream({ model: "gpt-5.5", stream_options: { include_usage: true }, tools, messages: history }).finalMessage();
      const calls = message.tool_calls ?? [];
      history.push(message, ...calls.map((call) => ({ role: "tool", tool_call_id: call.id, content: bash(JSON.parse(call.function.arguments)) })));
      if (calls.length === 0) return;
    }
  },

  async "vercel-anthropic"() {
    // This SDK wants the version in its base URL.
    await vercel((await import("@ai-sdk/anthropic")).createAnthropic({ baseURL: `${process.env.ANTHROPIC_BASE_URL}/v1` })("claude-opus-5-6"));
  },

  async "vercel-openai"() {
    await vercel((await import("@ai-sdk/openai")).openai("gpt-6.3-astra"));
  },

  async "openai-agents"() {
    const { Agent, run, tool, setTracingDisabled } = await import("@openai/agents");
    setTracingDisabled(true);
    const agent = new Agent({ name: "coder", model: "gpt-6.3-astra", tools: [tool({ name: "bash", description: "", parameters: schema, execute: bash })] });
    const result = await run(agent, history, { stream: true, maxTurns: 100 });
    for await (const event of result) void event;
    await result.completed;
    history = result.history;
  },
};

for (const content of prompts) {
  history.push({ role: "user", content });
  await turns[name]();
}
