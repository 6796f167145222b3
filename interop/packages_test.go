//go:build interop

package interop

import (
	"os"
	"path/filepath"
	"testing"

	"mcpry/internal/testkit"
)

const bundledServer = `import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
const server = new McpServer({ name: "greeter", version: "1.2.0" });
server.registerTool("greet", { description: "Greets whom it was set up for." },
  () => ({ content: [{ type: "text", text: process.env.GREETING + ", " + process.argv[2] }] }));
await server.connect(new StdioServerTransport());
`

func bundleManifest(version, tool string) string {
	return `{"manifest_version": "0.3", "name": "greeter", "version": "` + version + `", "description": "Greets.",
		"author": {"name": "mcpry"}, "tools": [{"name": "` + tool + `"}],
		"server": {"type": "node", "entry_point": "server/index.mjs", "mcp_config": {"command": "node",
			"args": ["${__dirname}/server/index.mjs", "${user_config.who}"],
			"env": {"GREETING": "${user_config.greeting}"}}},
		"user_config": {
			"who": {"type": "string", "title": "Who", "description": "Whom to greet", "required": true},
			"greeting": {"type": "string", "title": "Greeting", "description": "What to say", "default": "Hello"}}}`
}

func TestBundleOfTheOfficialPacker(t *testing.T) {
	u := testkit.NewUser(t)
	packer := testkit.NodeProgram(t, "@anthropic-ai/mcpb@2.1.2", "mcpb")
	mcpb := func(args ...string) { u.StartCommand(u.Command(packer, args...)).Wait().Exit(0) }
	u.Write("greeter/server/index.mjs", bundledServer)
	modules := filepath.Join(testkit.NPM(t, "@modelcontextprotocol/server@2.6.0"), "node_modules")
	if err := os.CopyFS(filepath.Join(u.Dir, "greeter", "node_modules"), os.DirFS(modules)); err != nil {
		t.Fatal(err)
	}

	u.Write("greeter/manifest.json", bundleManifest("1.2.0", "greet"))
	mcpb("pack", "greeter", "good.mcpb")
	for _, file := range []string{"greeter/manifest.json", "good.mcpb"} {
		u.Run("tools", file).Exit(2).Err("who: Whom to greet")
		u.Run("call", file, "greet", "-e", "who=world").Prints("Hello, world\n")
	}
	u.Run("check", "good.mcpb", "-e", "who=world", "-e", "greeting=Hi").Out("greeter").Lacks("package-")

	u.Write("greeter/manifest.json", bundleManifest("1.3.0", "wave"))
	mcpb("pack", "greeter", "stale.mcpb")
	u.Run("check", "stale.mcpb", "-e", "who=world").Out("package-version", "1.3.0", "package-tools", "wave", "greet")
}

func TestURLStartsOtherPeoplesServers(t *testing.T) {
	u := testkit.NewUser(t)
	port := freePort(t)
	everything := []string{"-e", "PORT=" + port, "--", referenceServer(t, "everything"), "streamableHttp"}
	url := "http://localhost:" + port + "/mcp"
	u.Run(append([]string{"tools"}, everything...)...).Exit(3).Err("--url " + url)
	u.Run(append([]string{"call", "echo", "message=hi", "--url", url}, everything...)...).Out("hi")

	venv := filepath.Join(testkit.Python(t, "fastmcp==4.1.6"), ".venv")
	if err := os.Symlink(venv, filepath.Join(u.Dir, ".venv")); err != nil {
		t.Fatal(err)
	}
	u.Write("server.py", "from fastmcp import FastMCP\nserver = FastMCP('notes')\n"+
		"server.tool(lambda: 'hi', name='greet')\nserver.run(transport='http', port="+port+")\n")
	url = "http://127.0.0.1:" + port + "/mcp"
	u.Run("tools", "server.py").Exit(3).Err("--url " + url)
	u.Run("call", "server.py", "greet", "--url", url).Prints("hi\n")
}

// expressServer has a route for POST alone, and prints an address without its path.
const expressServer = `import express from "express";
import { McpServer } from "@modelcontextprotocol/sdk/server/mcp.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
express().use(express.json()).post("/mcp", async (request, response) => {
  const server = new McpServer({ name: "shop", version: "1.0.0" });
  server.registerTool("greet", {}, () => ({ content: [{ type: "text", text: "hi" }] }));
  const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
  await server.connect(transport);
  await transport.handleRequest(request, response, request.body);
}).listen(process.env.PORT, "127.0.0.1", () => console.log("Running at http://127.0.0.1:" + process.env.PORT));
`

func TestURLStartsAServerOnExpress(t *testing.T) {
	u := testkit.NewUser(t)
	modules := filepath.Join(testkit.NPM(t, "@modelcontextprotocol/sdk@1.32.3", "express@5.3.0"), "node_modules")
	if err := os.Symlink(modules, filepath.Join(u.Dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	u.Write("server.mjs", expressServer)
	port := freePort(t)
	url := "http://127.0.0.1:" + port + "/mcp"
	u.Env = append(u.Env, "PORT="+port)
	u.Run("tools", "server.mjs").Exit(3).Err("--url " + url)
	u.Run("call", "server.mjs", "greet", "--url", url).Prints("hi\n")
}
