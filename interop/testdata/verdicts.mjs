// Prints what the official TypeScript client makes of each result in cases.json: null, or why it refuses it.
import { readFileSync } from "node:fs";
import { Client } from "@modelcontextprotocol/client";

const cases = JSON.parse(readFileSync("cases.json", "utf8"));
const results = {
  initialize: () => ({
    protocolVersion: "2025-11-25",
    capabilities: { tools: {} },
    serverInfo: { name: "cases", version: "1" },
  }),
  "tools/list": () => ({
    tools: cases.map((c, i) => ({ name: String(i), inputSchema: { type: "object" }, outputSchema: c.schema })),
  }),
  "tools/call": ({ name, arguments: { index } }) => ({ content: [], structuredContent: cases[name].values[index] }),
};
const transport = {
  async start() {},
  async close() {},
  async send({ id, method, params }) {
    if (id === undefined) return;
    const reply = results[method] ? { result: results[method](params) } : { error: { code: -32601, message: "no" } };
    queueMicrotask(() => this.onmessage({ jsonrpc: "2.0", id, ...reply }));
  },
};

const client = new Client({ name: "typescript", version: "1" });
await client.connect(transport);
await client.listTools();
const verdicts = [];
for (const [tool, { values }] of cases.entries()) {
  for (const index of values.keys()) {
    const call = client.callTool({ name: String(tool), arguments: { index } });
    verdicts.push(await call.then(() => null, (error) => error.message));
  }
}
console.log(JSON.stringify(verdicts));
