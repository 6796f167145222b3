package web

import (
	"context"

	"mcpry/internal/rawjson"
	"mcpry/internal/web/form"
)

const shownSuggestions = 20

// suggestions are the values that a server offers for one argument of a prompt or a resource template.
type suggestions struct {
	Field  *form.Field
	Values []string

	item   itemKey
	cancel context.CancelFunc
}

// suggest asks the server to complete the field that is being typed in, and drops any earlier question.
func (w *workspace) suggest(key itemKey, item *entry, typed *form.Field, others rawjson.Value) {
	ctx, cancel := context.WithCancel(w.page.life)
	w.update(func() {
		if w.suggested.cancel != nil {
			w.suggested.cancel()
		}
		w.suggested.cancel = cancel
	})
	go func() {
		defer cancel()
		s, _ := w.current()
		c := s.Connected()
		if c == nil {
			return
		}
		// A failure shows in the traffic.
		values, _ := c.Complete(ctx, item.list, item.Item.ID, typed.Name, typed.Text, others)
		w.update(func() {
			if ctx.Err() == nil {
				w.suggested = suggestions{typed, values[:min(len(values), shownSuggestions)], key, cancel}
			}
		})
	}()
}
