// The official TypeScript client. At the start and after each change, it lists the tools and calls "send".
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ToolListChangedNotificationSchema } from "@modelcontextprotocol/sdk/types.js";

const [send, command, ...args] = process.argv.slice(2);
const client = new Client({ name: "typescript", version: "1" });
const report = async () => {
  const { tools } = await client.listTools();
  const own = tools.filter((tool) => /look$|send$/.test(tool.name));
  const outcome = await client.callTool({ name: send }).then((result) => result.content[0].text, (error) => error.code);
  console.log(`offered: ${own.map((tool) => tool.description).join(" ")} -> ${outcome}`);
};
client.setNotificationHandler(ToolListChangedNotificationSchema, report);
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
await report();
