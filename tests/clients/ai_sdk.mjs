// An agent on the AI SDK. It takes the API, the model, the base URL and an MCP server's command.
import { createAnthropic } from "@ai-sdk/anthropic";
import { createGoogleGenerativeAI } from "@ai-sdk/google";
import { createMCPClient } from "@ai-sdk/mcp";
import { Experimental_StdioMCPTransport as Stdio } from "@ai-sdk/mcp/mcp-stdio";
import { createOpenAI } from "@ai-sdk/openai";
import { stepCountIs, streamText } from "ai";

const [api, model, url, command, ...args] = process.argv.slice(2);
const settings = { baseURL: `${url}/v1`, apiKey: "x" };
const providers = {
  "openai-chat": createOpenAI(settings).chat,
  "openai-responses": createOpenAI(settings).responses,
  "anthropic-messages": createAnthropic(settings),
  "gemini-generate-content": createGoogleGenerativeAI(settings),
};

const mcp = await createMCPClient({ transport: new Stdio({ command, args }) });
try {
  const tools = await mcp.tools();
  const run = streamText({ model: providers[api](model), tools, prompt: "Hi", stopWhen: stepCountIs(3) });
  console.log(await run.text);
} finally {
  await mcp.close();
}
