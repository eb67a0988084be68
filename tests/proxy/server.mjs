// A server on the official SDK whose published schemas say less, or more, than it checks.
// Each tool answers with the arguments as they arrived, and as Zod then read them.
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { z } from "zod";

const server = new McpServer({ name: "zod", version: "1" });
const arrived = new Map();

function tool(name, inputSchema) {
  server.registerTool(name, { inputSchema }, (read, { requestId }) => ({
    content: [{ type: "text", text: JSON.stringify({ arrived: arrived.get(requestId), read }) }],
  }));
}

tool("act", z.discriminatedUnion("action", [
  z.object({ action: z.literal("create"), title: z.string() }),
  z.object({ action: z.literal("close"), id: z.number().int() }),
]));
tool("lookup", { code: z.string().regex(/^[a-z]+$/i) });
tool("lenient", { limit: z.number().catch(10), label: z.string().trim().max(3).optional() });
tool("tag.set", { tags: z.record(z.string(), z.number()), note: z.string().optional() });
server.registerTool(
  "locate",
  { outputSchema: { at: z.tuple([z.number(), z.string()]), path: z.tuple([z.string()], z.number()) } },
  () => ({ content: [], structuredContent: { at: [1, "a"], path: ["a", 1, 2] } }),
);
server.registerTool("cut", {}, () => ({ content: [{ type: "text", text: "😀".slice(0, 1) }] }));

const transport = new StdioServerTransport();
await server.connect(transport);
const take = transport.onmessage;
transport.onmessage = (message) => {
  arrived.set(message.id, structuredClone(message.params?.arguments));
  take(message);
};
