package view

import (
	"mcpry/internal/mcp/wire"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/term"
)

// Exchange shows events as they went over the wire.
type Exchange []wire.Event

// JSON returns an array of the messages.
func (x Exchange) JSON() rawjson.Value {
	var messages []rawjson.Value
	for _, e := range x {
		if e.Message != nil {
			messages = append(messages, secret.MaskJSON(e.Message.JSON))
		}
	}
	return rawjson.Array(messages...)
}

// Show writes each event whole.
func (x Exchange) Show(out, _ *term.Stream) {
	log := &term.WireLog{To: out, Full: true}
	for _, e := range x {
		log.Show(e)
	}
}
