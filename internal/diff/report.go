package diff

import (
	"fmt"

	"mcpry/internal/display"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
)

// Breaking returns how many of the changes break a client.
func (c Changes) Breaking() int {
	n := 0
	for _, change := range c {
		if change.Breaking {
			n++
		}
	}
	return n
}

// JSON returns what --json prints.
func (c Changes) JSON() rawjson.Value {
	return rawjson.From(struct {
		Breaking int      `json:"breaking"`
		Changes  []Change `json:"changes"`
	}{c.Breaking(), c})
}

// Print writes the changes for a person.
func (c Changes) Print(to *term.Stream) {
	breaking := c.Breaking()
	to.Batch(func(out *term.Stream) {
		section := func(title term.Span, list []Change) {
			if len(list) == 0 {
				return
			}
			out.Printf("%s (%d)\n", title, len(list))
			for _, change := range list {
				out.Printf("  %s: %s\n", term.Bold.Of(change.Subject), change.Message)
			}
			out.Printf("\n")
		}
		section(term.Red.Of("BREAKING"), c[:breaking])
		section(term.Green.Of("COMPATIBLE"), c[breaking:])
		switch {
		case len(c) == 0:
			out.Printf("%s\n", term.Green.Of("No changes."))
		case breaking == 0:
			out.Printf("%s, none breaking.\n", display.Count(len(c), "change"))
		default:
			out.Printf("%s, %s.\n", display.Count(len(c), "change"), term.Red.Of(fmt.Sprint(breaking, " breaking")))
		}
	})
}
