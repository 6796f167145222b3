package check

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// The hosts and the makers of models whose limits are known, as --host names them.
const (
	anthropic     = "anthropic"
	bedrock       = "bedrock"
	claudeCode    = "claude-code"
	claudeDesktop = "claude-desktop"
	codex         = "codex"
	cursor        = "cursor"
	gemini        = "gemini"
	openAI        = "openai"
	vsCode        = "vscode"
	windsurf      = "windsurf"
)

// HostNames returns the names that Options.Hosts takes.
func HostNames() []string {
	return []string{anthropic, bedrock, claudeCode, claudeDesktop, codex, cursor, gemini, openAI, vsCode, windsurf}
}

// hostChoice is the hosts whose limits are judged. An empty one stands for all.
type hostChoice []string

func (c hostChoice) hasAny(hosts ...string) bool {
	return len(c) == 0 || slices.ContainsFunc(c, func(chosen string) bool {
		return slices.Contains(hosts, strings.ToLower(chosen))
	})
}

const longestName = 64

// nameProblem says how a name is not 1 to 64 letters, digits and these marks, if it is not.
func nameProblem(name, marks string) string {
	for _, r := range name {
		if (r > '~' || !isAlphanumeric(r)) && !strings.ContainsRune(marks, r) {
			return fmt.Sprintf("has %q in its name", r)
		}
	}
	if name == "" || len(name) > longestName {
		return fmt.Sprintf("has a name that is empty, or longer than %d characters", longestName)
	}
	return ""
}

var toolName = &Rule{
	Name: "tool-name", Level: Warning,
	Summary: "A tool's name is not 1 to 64 letters, digits, _ and -, starting with a letter or _",
	Breaks:  "Claude Desktop (2026-08), OpenAI, Anthropic and Bedrock refuse other characters, even the dot that MCP allows; Gemini the first one",
	Fix:     "Rename it, as in files_read",
	Hosts:   []string{anthropic, bedrock, claudeDesktop, gemini, openAI},

	item: func(e *entry, report reporter) {
		marks := "_-"
		if !e.hosts.hasAny(anthropic, bedrock, claudeDesktop, openAI) {
			marks += ".:" // which Gemini takes
		}
		switch problem := nameProblem(e.ID, marks); {
		case !e.isTool() || !e.JSON.Get("name").IsString():
		case problem != "":
			report("", "%s", problem)
		case strings.ContainsAny(e.ID[:1], "-0123456789") && e.hosts.hasAny(gemini):
			report("", "does not start with a letter or _")
		}
	},
}

var longToolName = &Rule{
	Name: "long-tool-name", Level: Warning,
	Summary: "A tool's name leaves under 10 characters for the server's, which hosts put before it",
	Breaks:  "Cursor filters the tool out if the two exceed 59 characters (2026-02); Claude Code on Bedrock allows 57",
	Fix:     "Shorten the name to 47 characters or fewer",
	Hosts:   []string{bedrock, cursor},

	item: func(e *entry, report reporter) {
		const longest = 47
		isToolNamesCase := len(e.ID) > longestName && e.hosts.hasAny(toolName.Hosts...)
		if e.isTool() && len(e.ID) > longest && !isToolNamesCase {
			report("", "has a name of more than %d characters", longest)
		}
	},
}

var tooManyTools = &Rule{
	Name: "too-many-tools", Level: Warning,
	Summary: "The server has more tools than some hosts take in all",
	Breaks:  "Windsurf takes 100 (2026-09), OpenAI and Copilot, as in VS Code, 128 (2026-07), and Gemini 512",
	Fix:     "Merge tools that differ in one argument, or let the user choose sets of them",
	Hosts:   []string{gemini, openAI, vsCode, windsurf},

	catalogue: func(j *listJudge, report reporter) {
		count := len(j.modelTools)
		if count > 512 || count > 128 && j.hosts.hasAny(openAI, vsCode) || count > 100 && j.hosts.hasAny(windsurf) {
			report(mcp.MethodListTools, "has %d tools", count)
		}
	},
}

var longDescription = &Rule{
	Name: "long-description", Level: Warning,
	Summary: "A tool's description, or the instructions, are over 4,096 characters",
	Breaks:  "Claude Code cuts them there (2026-10), so the model never reads the rest. Its limit is 16,384 for a tool that it loads through search",
	Fix:     "Put what matters first, and move reference material to a resource",
	Hosts:   []string{claudeCode},

	catalogue: func(j *listJudge, report reporter) { judgeLength(j.server.Instructions, "instructions", report) },
	item: func(e *entry, report reporter) {
		if e.isTool() {
			judgeLength(e.Description(), ".description", report)
		}
	},
}

func judgeLength(text, subject string, report reporter) {
	const longest = 4096
	if length := utf8.RuneCountInString(text); length > longest {
		report(subject, "has %d characters", length)
	}
}

var parameterName = &Rule{
	Name: "parameter-name", Level: Warning,
	Summary: "A parameter's name is not 1 to 64 letters, digits, _, . and -",
	Breaks:  "Claude Code leaves the tool out (2026-10); Anthropic, and Claude on Bedrock, refuse the whole request",
	Fix:     "Rename it, as in top for $top",
	Hosts:   []string{anthropic, bedrock, claudeCode, claudeDesktop},

	subschema: func(s *schemaNode, report reporter) {
		if problem := nameProblem(s.place.Name, "_.-"); problem != "" && s.isParameter() {
			report("", "%s", problem)
		}
	},
}

var unusedDefinitions = &Rule{
	Name: "unused-definitions", Level: Warning,
	Summary: "An inputSchema has definitions that nothing refers to",
	Breaks:  "Users, who pay for them in every request to a model",
	Fix:     "Give each tool only the $defs that its own parameters use",

	catalogue: func(j *listJudge, _ reporter) {
		const manyTokens = 500
		var wasteful []mcp.Item
		counter, wasted := tokenCounter{}, 0
		count := func(v rawjson.Value) int { return counter.count(v.Plain().Raw()) }
		for _, tool := range j.modelTools {
			whole := tool.InputSchema()
			if lean := schema.WithoutUnusedDefinitions(whole); lean.Raw() != whole.Raw() {
				wasteful = append(wasteful, tool)
				wasted += count(whole) - count(lean)
			}
		}
		level := Warning
		if wasted < manyTokens {
			level = Note
		}
		for _, tool := range wasteful {
			j.entry, j.node = &entry{Item: tool, list: mcp.Tools}, nil
			j.reporterAt(level)(".inputSchema", "has unused definitions, which cost %s tokens in all",
				humanize.Comma(int64(wasted)))
		}
	},
}
