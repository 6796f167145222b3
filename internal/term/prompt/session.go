package prompt

import (
	"context"
	"net/url"
	"strings"

	"mcpry/internal/display"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/browser"
	"mcpry/internal/term"
)

// AskArguments asks for what each of some fields lacks, and adds it to the arguments given.
func (t Terminal) AskArguments(
	ctx context.Context, given rawjson.Value, missing []schema.Property,
) (all rawjson.Value, err error) {
	err = t.Converse(ctx, func(d *term.Dialog) error {
		all, err = askFields(d, "", given, missing)
		return err
	})
	return all, err
}

// FillForm asks for a form's fields, and then whether to send them.
func (t Terminal) FillForm(
	ctx context.Context, q client.Question, form schema.Schema,
) (content rawjson.Value, send bool, err error) {
	err = t.Converse(ctx, func(d *term.Dialog) error {
		introduce(d.Stream, q, "asks")
		content, err = askFields(d, "", rawjson.EmptyObject, form.Properties())
		if err == nil {
			send, err = askToSend(d)
		}
		return err
	})
	return content, send, err
}

func askToSend(d *term.Dialog) (bool, error) {
	for {
		answer, err := d.Ask("Send this answer? [Y/n] ")
		if err != nil {
			return false, err
		}
		switch strings.ToLower(strings.TrimSpace(answer)) {
		case "n", "no":
			return false, nil
		case "", "y", "yes":
			return true, nil
		}
	}
}

// Visit shows a page's whole address, and opens it only on consent.
func (t Terminal) Visit(ctx context.Context, q client.Question, page *url.URL) (agreed bool, err error) {
	err = t.Converse(ctx, func(d *term.Dialog) error {
		introduce(d.Stream, q, "asks you to open a web page")
		d.Printf("  ")
		d.Link(page)
		if browser.IsLookalike(page) {
			t.Warnf("this host's name has letters beyond ASCII, which can imitate another's")
		}
		agreed, err = d.Confirm("Open this page on %s?", term.Bold.Of(page.Hostname()))
		if !agreed {
			return err
		}
		if err := browser.Open(page); err != nil {
			d.Printf("No browser could be started; open the page yourself.\n")
		}
		_, err = d.Ask("Press Enter when you have finished there. ")
		return err
	})
	return agreed, err
}

// AllowSampling shows what a server wants to send to a model, and asks for consent.
func (t Terminal) AllowSampling(ctx context.Context, q client.Question, model string) (allowed bool, err error) {
	err = t.Converse(ctx, func(d *term.Dialog) error {
		showSampling(d.Stream, q)
		allowed, err = d.Confirm("Send this to %s?", term.Bold.Of(model))
		return err
	})
	return allowed, err
}

// TypeReply has the person stand in for a model.
func (t Terminal) TypeReply(ctx context.Context, q client.Question) (reply string, err error) {
	err = t.Converse(ctx, func(d *term.Dialog) error {
		showSampling(d.Stream, q)
		reply, err = d.Ask("No model is set up. Type its reply, or nothing to refuse: ")
		return err
	})
	return reply, err
}

func showSampling(s *term.Stream, q client.Question) {
	s.Printf("%s asks for a model's reply, of at most %d tokens:\n",
		term.Bold.Of(q.Server), q.Params.Get("maxTokens").Int())
	for _, message := range mcp.SamplingMessages(q.Params) {
		s.Printf("  %s\n", term.Cyan.Of(message.Role+":"))
		for _, content := range message.Content {
			s.Paragraph(quoted, term.Plain, display.Reveal(content.Describe()))
		}
	}
	for tool := range q.Params.Get("tools").Items() {
		s.Printf("  %s %s\n", term.Cyan.Of("tool:"), tool.Get("name").Text())
	}
}

// quoted is the indent that marks a server's words, so that they cannot pass for ours.
const quoted = "  | "

func introduce(s *term.Stream, q client.Question, wish string) {
	s.Printf("%s %s:\n", term.Bold.Of(q.Server), wish)
	s.Paragraph(quoted, term.Plain, q.Params.Get("message").Text())
}
