package check

import (
	"errors"
	"fmt"
	"net/http"

	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// errSilent is the answer of a server that never gave one.
var errSilent = errors.New("no reply")

// answer is what came of a request.
type answer struct {
	reply *jsonrpc.Message
	err   error // why there is no reply

	// These are set over HTTP, where the request was made by hand.
	status int
	header http.Header
	media  string
	body   []byte
}

func (a answer) result() rawjson.Value {
	if a.reply == nil || a.reply.Error.IsSet() {
		return rawjson.Value{}
	}
	return a.reply.Result
}

// failure returns the JSON-RPC error, or an empty one.
func (a answer) failure() *jsonrpc.Error {
	if a.reply == nil {
		return &jsonrpc.Error{}
	}
	return jsonrpc.ErrorFromJSON(a.reply.Error)
}

// isEmpty reports whether the result, if there is one, has nothing but _meta.
func (a answer) isEmpty() bool { return a.result().With("_meta", rawjson.Value{}).Len() == 0 }

func (a answer) silent() bool { return errors.Is(a.err, errSilent) }

func (a answer) succeeded() bool {
	return http.StatusOK <= a.status && a.status < http.StatusMultipleChoices
}

func (a answer) refused() bool {
	return http.StatusBadRequest <= a.status && a.status < http.StatusInternalServerError
}

// rejects reports whether an answer is this error, under its request's id and,
// over HTTP, with this status.
func (a answer) rejects(request *jsonrpc.Message, status int, code int64) bool {
	return a.failure().Code == code && a.reply.ID.Equal(request.ID) && (a.status == 0 || a.status == status)
}

// wordFor completes "it gets" for an answer that should have been a rejection of request.
func (a answer) wordFor(request *jsonrpc.Message) string {
	if a.reply != nil && !a.reply.ID.Equal(request.ID) {
		return a.String() + ", whose id is " + show(a.reply.ID)
	}
	return a.String()
}

// String completes "it gets".
func (a answer) String() string {
	text := "a result"
	if status, ok := errors.AsType[*transport.StatusError](a.err); ok {
		return fmt.Sprintf("HTTP %d without a JSON-RPC reply", status.Code)
	}
	switch {
	case a.err != nil:
		return a.err.Error()
	case a.reply == nil:
		return fmt.Sprintf("HTTP %d", a.status)
	case a.reply.Error.IsSet():
		text = fmt.Sprintf("error %d (%s)", a.failure().Code, brief(a.failure().Message))
	}
	if a.status != 0 {
		return fmt.Sprintf("HTTP %d with %s", a.status, text)
	}
	return text
}
