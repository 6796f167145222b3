package demo

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type countInput struct {
	To int `json:"to"`
}

type summarizeInput struct {
	Text string `json:"text" jsonschema:"The text to summarize"`
}

// addProtocolTools adds one small tool for each thing that a client has to handle.
func addProtocolTools(server *mcp.Server) {
	count := readOnlyTool("count_slowly", "Count, five numbers a second, and report progress.")
	count.InputSchema = &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{
		"to": {Type: "integer", Description: "The last number",
			Minimum: new(1.0), Maximum: new(1000.0), Default: json.RawMessage("10")},
	}}
	mcp.AddTool(server, count, countSlowly)
	server.AddTool(toolWithoutInput("ask_name", "Ask the user for their name in a form, and greet them."), askName)
	mcp.AddTool(server, readOnlyTool("summarize", "Have the client's model summarize a text, by sampling."), summarize)
	server.AddTool(toolWithoutInput("get_image", "Draw a small PNG image of a colour gradient."), drawImage)
}

func countSlowly(ctx context.Context, request *mcp.CallToolRequest, in countInput) (*mcp.CallToolResult, any, error) {
	for n := 1; n <= in.To; n++ {
		select {
		case <-time.After(200 * time.Millisecond):
		case <-ctx.Done():
			return nil, nil, ctx.Err()
		}
		message := fmt.Sprintf("counted %d", n)
		//nolint:staticcheck // deprecated, but clients must handle it
		_ = request.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "info", Logger: "demo", Data: message})
		if token := request.Params.GetProgressToken(); token != nil {
			_ = request.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{
				ProgressToken: token, Progress: float64(n), Total: float64(in.To), Message: message})
		}
	}
	return text(fmt.Sprintf("Counted to %d.", in.To)), nil, nil
}

// The SDK turns an input request into a request from the server where the revision is older.
func askName(_ context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	answer, answered := request.Params.InputResponses["name"].(*mcp.ElicitResult)
	switch {
	case !answered:
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"name": &mcp.ElicitParams{
			Mode:    "form",
			Message: "How should I greet you?",
			RequestedSchema: &jsonschema.Schema{Type: "object", Required: []string{"name"},
				PropertyOrder: []string{"name", "greeting"},
				Properties: map[string]*jsonschema.Schema{
					"name": {Type: "string", Description: "Your name", MinLength: new(1)},
					"greeting": {Type: "string", Description: "The word to use",
						Enum: []any{"Hello", "Bonjour", "Hola"}, Default: json.RawMessage(`"Hello"`)},
				}},
		}}}, nil
	case answer.Action != "accept":
		return text("No name was given (" + answer.Action + ")."), nil
	}
	greeting, chosen := answer.Content["greeting"]
	if !chosen {
		greeting = "Hello"
	}
	return text(fmt.Sprintf("%v, %v!", greeting, answer.Content["name"])), nil
}

//nolint:staticcheck // sampling is deprecated, but clients must handle it
func summarize(_ context.Context, request *mcp.CallToolRequest, in summarizeInput) (*mcp.CallToolResult, any, error) {
	switch answer := request.Params.InputResponses["summary"].(type) {
	case nil:
		return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"summary": &mcp.CreateMessageParams{
			SystemPrompt: "Summarize the text in one sentence.",
			Messages:     []*mcp.SamplingMessage{{Role: "user", Content: &mcp.TextContent{Text: in.Text}}},
			MaxTokens:    200,
		}}}, nil, nil
	case *mcp.CreateMessageWithToolsResult:
		return &mcp.CallToolResult{Content: answer.Content}, nil, nil
	case *mcp.CreateMessageResult:
		return &mcp.CallToolResult{Content: []mcp.Content{answer.Content}}, nil, nil
	}
	return nil, nil, errors.New("the client's answer is not a sampling result")
}

func drawImage(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	const side = 64
	picture := image.NewRGBA(image.Rect(0, 0, side, side))
	for y := range side {
		for x := range side {
			picture.Set(x, y, color.RGBA{R: uint8(4 * x), G: uint8(4 * y), B: 160, A: 255})
		}
	}
	var encoded bytes.Buffer
	err := png.Encode(&encoded, picture)
	content := &mcp.ImageContent{Data: encoded.Bytes(), MIMEType: "image/png"}
	return &mcp.CallToolResult{Content: []mcp.Content{content}}, err
}
