package check

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/dustin/go-humanize"

	"mcpry/internal/display"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/sys/lazy"
)

var probeCrash = &Rule{
	Name: "probe-crash", Level: Error,
	Summary: "A call ends the server, or its connection",
	Breaks:  "Every client: one odd argument from a model takes all of the server's tools away",
	Fix:     "Catch the failure in the tool, and return a result with isError",

	call: func(o outcome) string {
		status, isStatus := errors.AsType[*transport.StatusError](o.err)
		if o.ended || errors.Is(o.err, transport.ErrBroken) ||
			isStatus && status.Code == http.StatusInternalServerError {
			return "fails: " + explain(o.err)
		}
		return ""
	},
}

var probeHang = &Rule{
	Name: "probe-hang", Level: Error,
	Summary: "A call gets neither a reply nor progress within --timeout",
	Breaks:  "Every client: the conversation stalls until the host gives up",
	Fix:     "Answer every call, and report progress during long work",

	call: hangs,
}

func hangs(o outcome) string {
	if fault.KindOf(o.err) == fault.Timeout {
		return "hangs: " + o.err.Error()
	}
	return ""
}

func accepts(o outcome, verdict schema.Verdict) string {
	if o.Verdict == verdict && o.succeeded() {
		return "succeeds despite this: " + o.Reason
	}
	return ""
}

var probeAccepted = &Rule{
	Name: "probe-invalid-accepted", Level: Error,
	Summary: "A tool succeeds on input that breaks its inputSchema",
	Breaks:  "Models, which take their mistake for a success; servers must validate all input",
	Fix:     "Validate arguments against the schema, and return a result with isError; or loosen the schema",

	call: func(o outcome) string { return accepts(o, schema.Invalid) },
}

var probeAlwaysFails = &Rule{
	Name: "probe-always-fails", Level: Warning,
	Summary: "A tool fails on every generated input, with an exception that looks unintended",
	Breaks:  "Models, which get an exception in place of a result or of what to correct",
	Fix:     "Run this call, and mend the code; if the input names nothing that exists, say so in the error",
}

var (
	// exception matches how Python, JavaScript, Java and Go word one. SDKs often pass on the words without the type.
	exception = lazy.Regexp(`\b[A-Z]\w+(?:Error|Exception)(?:: .*|$)|division by zero|object has no attribute.*|` +
		`object is not (?:subscriptable|callable)|Cannot read properties of.*|\S+ is not a function|runtime error: .*`)
	// refusal matches the exceptions by which tools and SDKs turn an input down on purpose.
	refusal = lazy.Regexp(`^\w*(?:Value|Validation|Tool|Mcp|MCP|NotFound|Lookup|Permission|Argument)(?:Error|Exception)`)
)

// unintendedException returns the first one that a text mentions, if any.
func unintendedException(text string) string {
	for line := range strings.Lines(text) {
		if found := exception().FindString(strings.TrimSpace(line)); found != "" && !refusal().MatchString(found) {
			return found
		}
	}
	return ""
}

var probeLenient = &Rule{
	Name: "probe-lenient", Level: Note,
	Summary: "A tool overlooks an undeclared field or a null that its inputSchema forbids",
	Breaks:  "Models, whose misspelt option is dropped without a word",
	Fix:     "Refuse what the schema forbids, or let the schema allow it",

	call: func(o outcome) string { return accepts(o, schema.Untidy) },
}

var probeOutput = &Rule{
	Name: "probe-output", Level: Error,
	Summary: "A result's structuredContent is missing, or breaks the tool's outputSchema",
	Breaks:  "Clients that validate output, as the official SDKs do, fail the call",
	Fix:     "Return structuredContent that fits the schema, or correct the schema",

	call: func(o outcome) string {
		if o.breach == nil {
			return ""
		}
		if violation, ok := errors.AsType[*schema.Violation](o.breach); ok {
			return "returns structuredContent with this fault: " + violation.Error()
		}
		return "returns no structuredContent"
	},
}

var probeInternalError = &Rule{
	Name: "probe-internal-error", Level: Warning,
	Summary: "A call gets JSON-RPC's internal error, as from an uncaught exception",
	Breaks:  "Models cannot correct themselves, since hosts need not show them a protocol error",
	Fix:     "Return a result with isError that says what to change",

	call: func(o outcome) string {
		if failure, ok := errors.AsType[*jsonrpc.Error](o.err); ok && failure.Code == jsonrpc.CodeInternalError {
			return fmt.Sprintf("gets error %d (%s)", failure.Code, brief(failure.Message))
		}
		return ""
	},
}

var probeLargeResult = &Rule{
	Name: "probe-large-result", Level: Warning,
	Summary: "A result is over 1 MB, or its text over 25,000 tokens",
	Breaks:  "Claude Desktop refuses the first; Claude Code puts the second in a file, not before the model",
	Fix:     "Page or filter the output, or return a resource link",
	Hosts:   []string{claudeCode, claudeDesktop},

	call: func(o outcome) string {
		const mostBytes, mostTokens = 1 << 20, 25000
		size := len(o.result.JSON.Raw())
		if size > mostBytes {
			return "returns " + display.Size(size)
		}
		tokens := 0
		for _, content := range o.result.Content() {
			if size > mostTokens && content.Type == mcp.ContentText {
				tokens += tokenCounter{}.count(content.Text.Text())
			}
		}
		if tokens > mostTokens {
			return "returns " + humanize.Comma(int64(tokens)) + " tokens"
		}
		return ""
	},
}

var probeResultRef = &Rule{
	Name: "probe-result-ref", Level: Warning,
	Summary: "A result's structuredContent has a key named $ref",
	Breaks:  "Gemini refuses the next request (2026-09)",
	Fix:     "Rename the key, or return that part as text",
	Hosts:   []string{gemini},

	call: func(o outcome) string {
		// In a string the quotes would be escaped, so this is a key.
		structured := o.result.Structured()
		if strings.Contains(structured.Raw(), `"$ref"`) && strings.Contains(structured.Compact().Raw(), `"$ref":`) {
			return "returns one"
		}
		return ""
	},
}
