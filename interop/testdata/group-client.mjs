// The official TypeScript client, on a group. Its arguments are a revision, and then a URL or a command.
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [revision, first, ...args] = process.argv.slice(2);
const client = new Client(
  { name: "typescript", version: "1" },
  {
    capabilities: { elicitation: { form: {} }, sampling: {} },
    versionNegotiation: { mode: revision >= "2026" ? { pin: revision } : "legacy" },
  },
);
client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { name: "Ada" } }));
client.setRequestHandler("sampling/createMessage", () => ({
  role: "assistant",
  model: "fixed",
  content: { type: "text", text: "A sampled reply." },
}));
await client.connect(
  first.startsWith("http")
    ? new StreamableHTTPClientTransport(new URL(first))
    : new StdioClientTransport({ command: first, args, env: process.env }),
);

const call = async (name, input, options) => {
  const result = await client.callTool({ name, arguments: input }, options);
  console.log(name, JSON.stringify(result.content));
};
console.log("revision", client.getNegotiatedProtocolVersion());
console.log((await client.listTools()).tools.map((tool) => tool.name).join(" "));
await call("python__add", { a: 40, b: 2 });
await call("python__work", { steps: 3 }, { onprogress: (p) => console.log("progress", p.progress) });
await call("everything__trigger-elicitation-request", {});
await call("everything__trigger-sampling-request", { prompt: "Hello" });
await call("demo__ask_name", {});
await call("demo__summarize", { text: "Long." });
console.log(JSON.stringify(await client.getPrompt({ name: "python__review", arguments: { code: "x" } })));
console.log(JSON.stringify(await client.readResource({ uri: "note://by-title/milk" })));
const completed = await client.complete({
  ref: { type: "ref/prompt", name: "everything__completable-prompt" },
  argument: { name: "department", value: "Eng" },
});
console.log(completed.completion.values.join());
await client.close();
