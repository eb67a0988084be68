// An official TypeScript client. It reads a plan, and prints all that it then sees as JSON.
import { readFileSync } from "node:fs";

const { major, server, requests } = JSON.parse(readFileSync(0, "utf8"));
const home = major === 1 ? "@modelcontextprotocol/sdk/client" : "@modelcontextprotocol/client";
const { Client } = await import(major === 1 ? `${home}/index.js` : home);
const { StdioClientTransport } = await import(major === 1 ? `${home}/stdio.js` : `${home}/stdio`);

const capabilities = { sampling: {}, roots: {}, elicitation: {} };
const options = { capabilities, versionNegotiation: { mode: "auto" } };
const client = new Client({ name: "test", version: "1" }, options);
const answers = {
  "roots/list": { roots: [] },
  "sampling/createMessage": { model: "m", role: "assistant", content: { type: "text", text: "Sampled." } },
  "elicitation/create": { action: "decline" },
};
client.fallbackRequestHandler = async ({ method }) => answers[method];
await client.connect(new StdioClientTransport(server));

const seen = [];
for (const [method, params] of requests) {
  let progress;
  const options = { onprogress: (told) => (progress ??= told) };
  const schema = major === 1 && method === "callTool" ? [undefined] : [];
  const result = await client[method](params, ...schema, options).catch(({ code }) => ({ code }));
  seen.push({ ...result, progress });
}
await client.close();
console.log(JSON.stringify(seen));
