package demo

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type echoInput struct {
	Message string `json:"message" jsonschema:"The text to send back"`
}

type addInput struct {
	A float64 `json:"a" jsonschema:"The first number"`
	B float64 `json:"b" jsonschema:"The second number"`
}

func readOnlyTool(name, description string) *mcp.Tool {
	return &mcp.Tool{Name: name, Description: description, Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
}

// toolWithoutInput has "properties", without which some models refuse a tool.
func toolWithoutInput(name, description string) *mcp.Tool {
	tool := readOnlyTool(name, description)
	tool.InputSchema = &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	return tool
}

func addBasicTools(server *mcp.Server) {
	mcp.AddTool(server, readOnlyTool("echo", "Send a message back unchanged."),
		func(_ context.Context, _ *mcp.CallToolRequest, in echoInput) (*mcp.CallToolResult, any, error) {
			return text(in.Message), nil, nil
		})
	server.AddTool(toolWithoutInput("get_time", "Get the current date and time."),
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) { return text(now()), nil })
	mcp.AddTool(server, readOnlyTool("add_numbers", "Add two numbers."),
		func(_ context.Context, _ *mcp.CallToolRequest, in addInput) (*mcp.CallToolResult, any, error) {
			return text(fmt.Sprintf("%s + %s = %s", number(in.A), number(in.B), number(in.A+in.B))), nil, nil
		})
}

func now() string { return time.Now().Format(time.RFC3339) }

func number(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }
