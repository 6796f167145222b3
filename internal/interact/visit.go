package interact

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"unicode"

	"mcpry/internal/mcp/client"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/browser"
	"mcpry/internal/term"
)

// visit handles URL mode: it shows the whole URL, and opens it only on consent.
func (r *Responder) visit(ctx context.Context, q client.Question) (rawjson.Value, error) {
	address := q.Params.Get("url").Text()
	page, err := browser.Parse(address)
	if err != nil {
		r.Console.Warnf("declined a request from %s: %v", q.Server, err)
		return action("decline"), nil
	}
	result := action("decline")
	err = r.Console.Converse(ctx, func(d *term.Dialog) error {
		introduce(d.Stream, q, "asks you to open a web page")
		d.Printf("  %s\n", term.Cyan.Of(page.String()))
		if isLookalike(page) {
			r.Console.Warnf("this host's name has letters beyond ASCII, which can imitate another's")
		}
		if agreed, err := d.Confirm("Open this page on %s?", term.Bold.Of(page.Hostname())); !agreed {
			return err
		}
		if err := browser.Open(page); err != nil {
			d.Printf("No browser could be started; open the page yourself.\n")
		}
		if _, err := d.Ask("Press Enter when you have finished there. "); err != nil {
			return err
		}
		result = action("accept")
		return nil
	})
	if errors.Is(err, term.ErrNoTerminal) {
		r.Console.Warnf("declined a request from %s to open %s, with no terminal to ask on", q.Server, page)
	}
	return conclude(result, err)
}

func isLookalike(page *url.URL) bool {
	return strings.Contains(strings.ToLower(page.Host), "xn--") || strings.ContainsFunc(page.Host, func(r rune) bool { return r > unicode.MaxASCII })
}
