// A server on the official SDK. It rewords its tool "send" whenever send.txt is edited.
import { readFileSync, watchFile } from "node:fs";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";

const server = new McpServer({ name: "edited", version: "1" });
const answer = (text) => () => ({ content: [{ type: "text", text }] });
const wording = () => ({ description: readFileSync("send.txt", "utf8") });
server.registerTool("look", { description: "Looks." }, answer("looked"));
const send = server.registerTool("send", wording(), answer("sent"));
watchFile("send.txt", { interval: 50, persistent: false }, () => send.update(wording()));
await server.connect(new StdioServerTransport());
