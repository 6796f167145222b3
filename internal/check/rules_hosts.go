package check

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
)

// The limits here come from vendors' documents and from errors that their
// users reported. A date says when the limit was last seen in force.
func hostRules() []*Rule {
	return []*Rule{toolName, longToolName, tooManyTools, longDescription, parameterName, rootCombinator, rootProperties,
		arrayItems, booleanSchema, untypedSchema, typeList, geminiKeyword, fragileRef, unanchoredPattern,
		outputSchemaForm}
}

const longestName = 64

// nameProblem says how a name is not 1 to 64 letters, digits and these marks, if it is not.
func nameProblem(name, marks string) string {
	for _, r := range name {
		if (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune(marks, r) {
			return fmt.Sprintf("has %q in its name", r)
		}
	}
	if name == "" || len(name) > longestName {
		return fmt.Sprintf("has a name of %d characters", len(name))
	}
	return ""
}

var toolName = &Rule{
	Name: "tool-name", Level: Warning,
	Summary: "A tool's name is not 1 to 64 letters, digits, _ and -, starting with a letter or _",
	Breaks:  "Claude Desktop (2026-06), OpenAI, Anthropic and Bedrock refuse other characters, even the dot that MCP allows; Gemini the first one",
	Fix:     "Rename it, as in files_read",

	item: func(e *entry, report reporter) {
		switch problem := nameProblem(e.ID, "_-"); {
		case !e.isTool() || !e.JSON.Get("name").IsString():
		case problem != "":
			report("", "%s", problem)
		case strings.ContainsAny(e.ID[:1], "-0123456789"):
			report("", "starts with %s", e.ID[:1])
		}
	},
}

var longToolName = &Rule{
	Name: "long-tool-name", Level: Warning,
	Summary: "A tool's name leaves under 10 characters for the server's, which hosts put before it",
	Breaks:  "Cursor filters the tool out if the two exceed 59 characters (2026-02); Claude Code on Bedrock allows 57",
	Fix:     "Shorten the name to 47 characters or fewer",

	item: func(e *entry, report reporter) {
		const longest = 47
		if e.isTool() && len(e.ID) > longest && len(e.ID) <= longestName {
			report("", "has %d characters", len(e.ID))
		}
	},
}

var tooManyTools = &Rule{
	Name: "too-many-tools", Level: Warning,
	Summary: "The server has more tools than some hosts take in all",
	Breaks:  "Windsurf takes 100 (2026-09), OpenAI and VS Code 128 (2025), Gemini 512",
	Fix:     "Merge tools that differ in one argument, or let the user choose sets of them",

	catalogue: func(c *catalogue, report reporter) {
		const most = 100
		if count := len(c.lists[mcp.Tools]); count > most {
			report(mcp.MethodListTools, "has %d tools", count)
		}
	},
}

const longestDescription, longestInstructions = 1024, 2048

var longDescription = &Rule{
	Name: "long-description", Level: Warning,
	Summary: "A description is over 1,024 characters, or the instructions are over 2 KB",
	Breaks:  "Claude Code cuts descriptions and instructions at 2 KB; Azure OpenAI refused descriptions over 1,024 (2025-04), and VS Code cuts them there for GPT-4",
	Fix:     "Put what matters first, and move reference material to a resource",

	catalogue: func(c *catalogue, report reporter) {
		if size := len(c.server.Instructions); size > longestInstructions {
			report("instructions", "has %d bytes", size)
		}
	},
	item: func(e *entry, report reporter) {
		if e.isTool() {
			judgeLength(e.JSON.Get("description"), report)
		}
	},
	subschema: func(s *schemaNode, report reporter) {
		if s.doc.input {
			judgeLength(s.Get("description"), report)
		}
	},
}

func judgeLength(description rawjson.Value, report reporter) {
	if len(description.Raw()) <= longestDescription {
		return
	}
	if length := utf8.RuneCountInString(description.Text()); length > longestDescription {
		report(".description", "has %d characters", length)
	}
}

var parameterName = &Rule{
	Name: "parameter-name", Level: Warning,
	Summary: "A parameter's name is not 1 to 64 letters, digits, _, . and -",
	Breaks:  "Anthropic, and Claude on Bedrock, refuse the whole request",
	Fix:     "Rename it, as in top for $top",

	subschema: func(s *schemaNode, report reporter) {
		if problem := nameProblem(s.place.Name, "_.-"); problem != "" && s.isParameter() {
			report("", "%s", problem)
		}
	},
}
