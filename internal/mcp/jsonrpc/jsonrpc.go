// Package jsonrpc is the JSON-RPC 2.0 envelope around raw JSON.
//
// A Message keeps the bytes that travelled, and its fields are views of them, so passing one on changes nothing.
// FromJSON is lenient, since many servers are sloppy. Pending pairs replies with requests, and KeyOf says when
// two ids are the same.
package jsonrpc

import (
	"fmt"

	"mcpry/internal/rawjson"
)

// The error codes that JSON-RPC itself defines.
const (
	CodeParseError     = -32700
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602
	CodeInternalError  = -32603
)

// Message is a request, a notification or a response. Its fields are views of
// JSON, and none may be changed.
type Message struct {
	JSON   rawjson.Value // the whole message, as it travels
	ID     rawjson.Value
	Method string
	Params rawjson.Value
	Result rawjson.Value
	Error  rawjson.Value

	IsUnicode bool // its text is known to have neither broken UTF-8 nor a lone surrogate
}

var version = rawjson.Field("jsonrpc", rawjson.String("2.0"))

// NewRequest builds a request. Params may be absent.
func NewRequest(id rawjson.Value, method string, params rawjson.Value) *Message {
	return &Message{ID: id, Method: method, Params: params, JSON: rawjson.Envelope(version,
		rawjson.Field("id", id), rawjson.Field("method", rawjson.String(method)), rawjson.Field("params", params))}
}

// NewNotification builds a notification. Params may be absent.
func NewNotification(method string, params rawjson.Value) *Message {
	return NewRequest(rawjson.Value{}, method, params)
}

// NewResult builds a successful response.
func NewResult(id, result rawjson.Value) *Message {
	return &Message{ID: id, Result: result,
		JSON: rawjson.Envelope(version, rawjson.Field("id", id), rawjson.Field("result", result))}
}

// NewError builds a failed response.
func NewError(id rawjson.Value, e *Error) *Message {
	id = id.Or(rawjson.Null)
	body := rawjson.From(e)
	return &Message{ID: id, Error: body,
		JSON: rawjson.Envelope(version, rawjson.Field("id", id), rawjson.Field("error", body))}
}

// FromJSON reads one message. It takes any with one clear meaning, valid or
// not, but not a JSON log line that happens to have an "error" or a "method".
func FromJSON(v rawjson.Value) (*Message, bool) {
	m := &Message{JSON: v}
	marked := false
	for _, member := range v.Members() {
		switch member.Name {
		case "jsonrpc":
			marked = true
		case "id":
			m.ID = member.Value
		case "method":
			m.Method = member.Value.Text()
		case "params":
			m.Params = member.Value
		case "result":
			m.Result = member.Value
		case "error":
			m.Error = member.Value
		}
	}
	if m.Result.Exists() || m.Error.IsSet() {
		return m, marked || m.ID.Exists() && (m.Result.IsObject() || m.Error.Get("code").Exists())
	}
	return m, marked && (m.Method != "" || m.ID.IsSet())
}

// With returns a copy of the message with one member replaced.
func (m *Message) With(name string, value rawjson.Value) *Message {
	changed, _ := FromJSON(m.JSON.With(name, value))
	return changed
}

// IsResponse reports whether m answers a request.
func (m *Message) IsResponse() bool { return m.Method == "" || m.Result.Exists() || m.Error.IsSet() }

// IsRequest reports whether m awaits a response.
func (m *Message) IsRequest() bool { return !m.IsResponse() && m.ID.IsSet() }

// IsNotification reports whether m is neither a request nor a response.
func (m *Message) IsNotification() bool { return !m.IsResponse() && !m.ID.IsSet() }

// Err returns a failed response's *Error, and otherwise nil.
func (m *Message) Err() error {
	if !m.Error.IsSet() {
		return nil
	}
	return ErrorFromJSON(m.Error)
}

// Error is the error object of a response.
type Error struct {
	Code    int64         `json:"code"`
	Message string        `json:"message"`
	Data    rawjson.Value `json:"data,omitzero"`
}

// ErrorFromJSON reads an error object, or the bare string that some servers send.
func ErrorFromJSON(v rawjson.Value) *Error {
	if !v.IsObject() {
		return &Error{Message: v.Text()}
	}
	return &Error{Code: v.Get("code").Int(), Message: v.Get("message").Text(), Data: v.Get("data")}
}

func (e *Error) Error() string { return fmt.Sprintf("%s (error %d)", e.Message, e.Code) }
