package session

import (
	"cmp"
	"context"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers"
)

// Prompter is the person behind a session. Its methods return fault.ErrUnattended where there turns out to
// be none, and io.EOF where the person walks away from a question.
type Prompter interface {
	// AskArguments adds the missing arguments to those given.
	AskArguments(ctx context.Context, given rawjson.Value, missing []schema.Property) (rawjson.Value, error)
	// FillForm has a server's form filled in, and reports whether it is to be sent.
	FillForm(ctx context.Context, q client.Question, form schema.Schema) (content rawjson.Value, send bool, err error)
	// Visit reports whether the person agreed to open a server's page, and has finished there.
	Visit(ctx context.Context, q client.Question, page *url.URL) (bool, error)
	// AllowSampling asks whether a server's request may go to the model of this name.
	AllowSampling(ctx context.Context, q client.Question, model string) (bool, error)
	// TypeReply has the person stand in for a model. An empty reply refuses.
	TypeReply(ctx context.Context, q client.Question) (string, error)
}

// nobody is the Prompter of a session that has none.
type nobody struct{}

func (nobody) AskArguments(context.Context, rawjson.Value, []schema.Property) (rawjson.Value, error) {
	return rawjson.Value{}, fault.ErrUnattended
}

func (nobody) FillForm(context.Context, client.Question, schema.Schema) (rawjson.Value, bool, error) {
	return rawjson.Value{}, false, fault.ErrUnattended
}

func (nobody) Visit(context.Context, client.Question, *url.URL) (bool, error) {
	return false, fault.ErrUnattended
}

func (nobody) AllowSampling(context.Context, client.Question, string) (bool, error) {
	return false, fault.ErrUnattended
}

func (nobody) TypeReply(context.Context, client.Question) (string, error) {
	return "", fault.ErrUnattended
}

// Presets answer a server's questions ahead, as --answer and --reply do. What they leave open is asked.
type Presets struct {
	Form    Arguments // gives the fields of a form
	Refusal Action    // ends every form and visit, where Form is nil
	Reply   string    // answers every sampling request
}

type presetsKey struct{}

// WithPresets lays presets over the session's own, for the requests made under the context that it returns.
func WithPresets(ctx context.Context, presets Presets) context.Context {
	return context.WithValue(ctx, presetsKey{}, presets)
}

// responder answers a server's questions: elicitation, sampling and roots.
type responder struct {
	Options
	tap    wire.Tap
	server *servers.Server
}

// Capabilities are the same whether or not a person is there, so that a server offers a script what it
// offers a person.
func (r responder) Capabilities() rawjson.Value {
	capabilities := rawjson.MustParse(`{"elicitation":{"form":{},"url":{}},"sampling":{"tools":{}},` +
		`"extensions":{"` + mcp.ExtensionApps + `":{"mimeTypes":["` + mcp.ViewMIMEType + `"]}}}`)
	if len(r.Roots) > 0 { // offering none would take away the folders that a server was started with
		return capabilities.With("roots", rawjson.EmptyObject)
	}
	return capabilities
}

func (r responder) Respond(ctx context.Context, q client.Question) (rawjson.Value, error) {
	over, _ := ctx.Value(presetsKey{}).(Presets)
	if over.Form != nil || over.Refusal != "" {
		r.Presets.Form, r.Presets.Refusal = over.Form, over.Refusal
	}
	r.Presets.Reply = cmp.Or(over.Reply, r.Presets.Reply)
	q.Server = r.server.Asker(q.Params).Label

	switch q.Method {
	case mcp.MethodListRoots:
		return rawjson.Object(rawjson.Field("roots", rawjson.From(r.Roots))), nil
	case mcp.MethodSample:
		return r.sample(ctx, q)
	case mcp.MethodElicit:
		return r.elicit(ctx, q)
	}
	unknown := &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: "mcpry does not offer " + q.Method}
	return rawjson.Value{}, unknown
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
