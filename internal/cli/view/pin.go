package view

import (
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/mcp/pin"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/term"
)

// Pin is how one server differed from its pin.
type Pin struct {
	Server string `json:"server"`
	// Pinned says that the server, as it stands, is now approved.
	Pinned  bool         `json:"pinned"`
	Changes []pin.Change `json:"changes"`
}

// Pins shows some servers' differences.
type Pins []Pin

// JSON returns an object for each server.
func (p Pins) JSON() rawjson.Value { return rawjson.From(p) }

// Show writes all of each definition that is new or changed, and what each changed field was.
func (p Pins) Show(out, _ *term.Stream) {
	for _, server := range p {
		for _, change := range server.Changes {
			out.Batch(func(out *term.Stream) { showPinChange(out, server.Server, change) })
		}
	}
}

func showPinChange(out *term.Stream, server string, change pin.Change) {
	subject := strings.TrimSpace(change.Kind + " " + display.Reveal(change.Name))
	out.Printf("%s: %s %s\n", server, term.Yellow.Of(string(change.Verdict)), term.Bold.Of(subject))
	if change.Now.Exists() && !change.Now.IsObject() {
		showPinField(out, term.Plain, "text", change.Now)
	}
	for _, field := range change.Now.Members() {
		style := term.Plain
		if change.Was.Exists() && !change.Was.Get(field.Name).Equal(field.Value) {
			style = term.Green
		}
		showPinField(out, style, field.Name, field.Value)
	}
	if change.Verdict == pin.Changed && !change.Was.IsObject() {
		showPinField(out, term.Red, "text was", change.Was)
	}
	for _, field := range change.Was.Members() {
		if change.Verdict == pin.Changed && !change.Now.Get(field.Name).Equal(field.Value) {
			showPinField(out, term.Red, field.Name+" was", field.Value)
		}
	}
	out.Printf("\n")
}

// showPinField indents a value's later lines, so that none can pass for a field or a heading.
func showPinField(out *term.Stream, style term.Style, name string, value rawjson.Value) {
	text := value.Text()
	if !value.IsString() {
		text = strings.TrimSpace(term.Indent(value))
	}
	lead := "  " + display.Reveal(name) + ": "
	for line := range strings.SplitSeq(display.Reveal(secret.Mask(text)), "\n") {
		out.Printf("%s%s\n", lead, style.Of(line))
		lead = "    "
	}
}
