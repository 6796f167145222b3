// Package llm puts three model APIs behind one interface: OpenAI Responses, Chat Completions and Anthropic
// Messages, all streamed.
//
// Config.Open picks an endpoint, a key and a name, and returns a Model. Model.Complete takes a Request whose
// messages suit any API, and returns one Reply. Each API is a dialect: an encoder and a decoder. Servers that
// claim the same API still disagree, so a Refusal is read for its cause, and the request is sent again in another
// form where that can help (adapter.go).
package llm

import (
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
)

// Role says whose a message is.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
	Tools     Role = "tool" // the results of all calls in the message before
)

// Message is one step of a conversation, in a form that every API can be given.
// Saved chats store it, so its JSON names must not change.
type Message struct {
	Role    Role     `json:"role"`
	Parts   []Part   `json:"parts,omitempty"`
	Calls   []Call   `json:"calls,omitempty"`
	Results []Result `json:"results,omitempty"`
	// Native is the message in its API's own form, with the reasoning and
	// signatures that the model named by Origin wants back. No other gets it.
	Origin string        `json:"origin,omitempty"`
	Native rawjson.Value `json:"native,omitzero"`
}

// Part is text, or else an image or a PDF.
type Part struct {
	Text     string `json:"text,omitempty"`
	MIMEType string `json:"mimeType,omitempty"`
	Data     string `json:"data,omitempty"` // base64
}

// MediaPDF is the one type of media that is no image.
const MediaPDF = "application/pdf"

// Call is a model's wish to use a tool.
type Call struct {
	ID        string        `json:"id"`
	Name      string        `json:"name"`
	Arguments rawjson.Value `json:"arguments"` // always an object, since the APIs refuse a history with anything else
	// Flaw says why the call must not run: its arguments were malformed or cut off.
	Flaw string `json:"-"`
}

// Result answers a Call.
type Result struct {
	CallID  string `json:"callId"`
	Parts   []Part `json:"parts"`
	IsError bool   `json:"isError,omitzero"`
}

// Tool is what a model is told of a tool. Its schema comes from Model.FitSchema.
type Tool struct {
	Name, Description string
	Schema            rawjson.Value
}

// ToolChoice says whether a model must use a tool. The zero one leaves it free.
type ToolChoice string

// The choices, as MCP and OpenAI both spell them.
const (
	ChoiceRequired ToolChoice = "required"
	ChoiceNone     ToolChoice = "none"
)

// Request asks for one reply.
type Request struct {
	System      string
	Messages    []Message
	Tools       []Tool
	Choice      ToolChoice
	MaxTokens   int
	Temperature rawjson.Value
	OnText      func(string) // gets the reply's text as it comes
	OnReasoning func()       // is called once the model is seen to reason before its text
}

// Stop says why a reply ended.
type Stop int

// The reasons. Whether there are calls to run is for Calls to say, since servers mislabel that.
const (
	Finished Stop = iota
	CutOff        // at a limit on tokens
	Filtered      // by the provider
)

// Reply is a model's whole answer to a Request.
type Reply struct {
	Message
	Reasoning string // where the API shows it
	Stop      Stop
	Why       string // the provider's reason for Filtered, if it gives one
	Usage     Usage
}

// Usage counts tokens as the model's server reports them.
type Usage struct {
	Input  int `json:"inputTokens"`
	Output int `json:"outputTokens"`
}

// Say returns a message of text alone.
func Say(role Role, text string) Message { return Message{Role: role, Parts: []Part{{Text: text}}} }

// Text joins the parts that are text.
func Text(parts []Part) string {
	var texts []string
	for _, part := range parts {
		if part.Text != "" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n\n")
}

// IsMedia reports whether the part is an image or a PDF.
func (p Part) IsMedia() bool { return p.Data != "" }

func (p Part) dataURL() string { return "data:" + p.MIMEType + ";base64," + p.Data }

// Media returns the parts that are images and PDFs.
func Media(parts []Part) []Part {
	return slices.DeleteFunc(slices.Clone(parts), func(p Part) bool { return !p.IsMedia() })
}

func hasMedia(parts []Part) bool { return slices.ContainsFunc(parts, Part.IsMedia) }

// WithoutMedia returns a copy of parts with a note in place of each image and PDF.
func WithoutMedia(parts []Part) []Part { return form{applied: withoutMedia}.visible(parts) }

// CheckHistory fails on messages from outside that the APIs would refuse: above
// all, each call needs its result in the very next message.
func CheckHistory(messages []Message) error {
	open := map[string]bool{}
	for i, m := range messages {
		if err := m.check(); err != nil {
			return fmt.Errorf("message %d %w", i+1, err)
		}
		for _, result := range m.Results {
			if !open[result.CallID] {
				return fmt.Errorf("message %d has a tool result that answers no call", i+1)
			}
			delete(open, result.CallID)
		}
		if len(open) > 0 {
			break
		}
		for _, call := range m.Calls {
			if open[call.ID] || !call.Arguments.IsObject() {
				return fmt.Errorf("message %d has a malformed tool call", i+1)
			}
			open[call.ID] = true
		}
	}
	if len(open) > 0 {
		return errors.New("a tool call has no result")
	}
	return nil
}

func (m Message) check() error {
	switch {
	case m.Role != User && m.Role != Assistant && m.Role != Tools:
		return fmt.Errorf("has the role %q, not user, assistant or tool", m.Role)
	case len(m.Calls) > 0 && m.Role != Assistant, (len(m.Results) > 0) != (m.Role == Tools):
		return fmt.Errorf("has calls or results that do not suit the role %s", m.Role)
	case len(m.Calls)+len(m.Results) == 0 && !hasMedia(m.Parts) && strings.TrimSpace(Text(m.Parts)) == "":
		return errors.New("is empty")
	}
	return nil
}

// addCall takes a call as it was streamed, once Stop is known, and returns it made fit for a history.
func (r *Reply) addCall(id, name, arguments string, seen map[string]bool) Call {
	if id == "" || seen[id] {
		id = rand.Text()[:portableIDLength]
	}
	seen[id] = true
	call := Call{ID: id, Name: name, Arguments: rawjson.EmptyObject}
	if parsed, err := parseArguments(arguments); err == nil {
		call.Arguments = parsed
	} else {
		call.Flaw = fmt.Sprintf("its arguments are not a JSON object (%v): %s", err, fault.Excerpt(arguments, 200))
	}
	if r.Stop != Finished { // what was cut off can be valid JSON, and still lack the argument that made it safe
		call.Flaw = "the reply was cut off, so its arguments may be incomplete"
	}
	r.Calls = append(r.Calls, call)
	return call
}

func parseArguments(text string) (rawjson.Value, error) {
	text = strings.TrimSpace(text)
	if text == "" || text == "null" {
		return rawjson.EmptyObject, nil
	}
	parsed, err := rawjson.Parse(text)
	if parsed.IsString() { // some models encode them twice
		parsed, err = rawjson.Parse(parsed.Text())
	}
	if err == nil && !parsed.IsObject() {
		err = fmt.Errorf("got JSON of type %s", parsed.Kind())
	}
	return parsed, err
}
