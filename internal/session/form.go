package session

import (
	"context"
	"errors"
	"io"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/sys/browser"
)

// Action is how an elicitation ends.
type Action string

// The actions.
const (
	Accept  Action = "accept"
	Decline Action = "decline"
	Cancel  Action = "cancel"
)

func (a Action) result() rawjson.Value {
	return rawjson.Object(rawjson.Field("action", rawjson.String(string(a))))
}

// FormWords fills in forms from name=value words. It returns nil for no words.
func FormWords(words []string) Arguments {
	if len(words) == 0 {
		return nil
	}
	return func(form schema.Schema) (rawjson.Value, error) { return schema.Parser{Schema: form}.Parse(words) }
}

func (r responder) elicit(ctx context.Context, q client.Question) (rawjson.Value, error) {
	switch {
	case r.Presets.Form == nil && r.Presets.Refusal != "":
		return r.Presets.Refusal.result(), nil
	case q.Params.Get("mode").Text() == "url":
		return r.visit(ctx, q)
	}
	form := schema.New(q.Params.Get("requestedSchema"))
	if r.Presets.Form != nil {
		content, err := r.fillAhead(form)
		return Accept.result().With("content", content), err
	}
	content, send, err := r.Prompter.FillForm(ctx, q, form)
	if errors.Is(err, fault.ErrUnattended) {
		r.tap.Warnf("declined a question from %s, with no terminal to ask on: %q; answer it with --answer %s",
			q.Server, fault.Excerpt(q.Params.Get("message").Text(), 200), answerExample(form))
	}
	return conclude(send, content, err)
}

func (r responder) visit(ctx context.Context, q client.Question) (rawjson.Value, error) {
	page, err := browser.Parse(q.Params.Get("url").Text())
	if err != nil {
		r.tap.Warnf("declined a request from %s: %v", q.Server, err)
		return Decline.result(), nil
	}
	visited, err := r.Prompter.Visit(ctx, q, page)
	if errors.Is(err, fault.ErrUnattended) {
		r.tap.Warnf("declined a request from %s to open %s, with no terminal to ask on", q.Server, page)
	}
	return conclude(visited, rawjson.Value{}, err)
}

// conclude turns the way that a question ended into an elicitation's result.
func conclude(accepted bool, content rawjson.Value, err error) (rawjson.Value, error) {
	switch {
	case errors.Is(err, io.EOF):
		return Cancel.result(), nil
	case err != nil && !errors.Is(err, fault.ErrUnattended):
		return rawjson.Value{}, err
	case accepted:
		return Accept.result().With("content", content), nil
	}
	return Decline.result(), nil
}

func answerExample(form schema.Schema) string {
	if properties := form.Properties(); len(properties) > 0 {
		return properties[0].Name + "=VALUE"
	}
	return "{}"
}

// fillAhead takes the preset answers that this form has fields for, since others may be meant for a later
// form, and the defaults of the rest.
func (r responder) fillAhead(form schema.Schema) (rawjson.Value, error) {
	given, err := r.Presets.Form(form)
	if err != nil {
		return given, err
	}
	var fields []rawjson.Member
	for _, p := range form.Properties() {
		fields = append(fields, rawjson.Field(p.Name, given.Get(p.Name).Or(DefaultOf(p))))
	}
	for _, m := range given.Members() {
		if _, declared := form.Property(m.Name); !declared {
			r.tap.Warnf("this form has no field %s, so it did not get that answer", m.Name)
		}
	}
	content := rawjson.Object(fields...)
	err = form.CheckArguments(content)
	if errors.Is(err, schema.ErrMissing) {
		err = fault.Usage.Errorf("%w", err).WithHint("give each with --answer name=value")
	}
	return content, err
}

// DefaultOf returns a field's default, unless that is null, which a form's answer may not hold.
func DefaultOf(p schema.Property) rawjson.Value { return p.Default().Or(rawjson.Value{}) }
