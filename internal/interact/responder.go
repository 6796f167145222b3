// Package interact answers a server's questions: elicitation, sampling and roots.
package interact

import (
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
)

// Responder answers from the flags where they say, and otherwise asks the user.
type Responder struct {
	Console *term.Console
	Roots   []Root
	Answers []string // argument words that fill in forms

	Reply         string // the answer to every sampling request
	AllowSampling bool   // sampling needs no approval
	// Model returns the configured model, or nil when there is none.
	Model func(context.Context) (Model, error)
}

// Capabilities are the same with and without a terminal, so that a server
// offers a script what it offers a person.
func (r *Responder) Capabilities() rawjson.Value {
	capabilities := rawjson.MustParse(`{"elicitation":{"form":{},"url":{}},"sampling":{"tools":{}}}`)
	if len(r.Roots) > 0 { // offering none would take away the folders that a server was started with
		return capabilities.With("roots", rawjson.EmptyObject)
	}
	return capabilities
}

// Respond answers one question.
func (r *Responder) Respond(ctx context.Context, q client.Question) (rawjson.Value, error) {
	switch {
	case q.Method == mcp.MethodListRoots:
		return rawjson.Object(rawjson.Field("roots", rawjson.From(r.Roots))), nil
	case q.Method == mcp.MethodSample:
		return r.sample(ctx, q)
	case q.Method == mcp.MethodElicit && q.Params.Get("mode").Text() == "url":
		return r.visit(ctx, q)
	case q.Method == mcp.MethodElicit:
		return r.fillForm(ctx, q)
	}
	return rawjson.Value{}, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "mcpry does not offer " + q.Method}
}

// Root is a folder offered to a server.
type Root struct {
	URI  string `json:"uri"`
	Name string `json:"name"`
}

// NewRoot describes a folder.
func NewRoot(dir string) (Root, error) {
	path, err := filepath.Abs(dir)
	if err == nil {
		_, err = os.Stat(path)
	}
	if err != nil {
		return Root{}, fault.Usage.Errorf("cannot offer %s as a root: there is no such folder", dir)
	}
	uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}
	return Root{uri.String(), filepath.Base(path)}, nil
}

// quoted is the indent that marks a server's words, so that they cannot pass for ours.
const quoted = "  | "

func introduce(s *term.Stream, q client.Question, wish string) {
	s.Printf("%s %s:\n", term.Bold.Of(q.Server), wish)
	s.Paragraph(quoted, term.Plain, q.Params.Get("message").Text())
}
