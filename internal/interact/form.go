package interact

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
)

type answersKey struct{}

// WithAnswers fills in the forms of requests made under ctx, as --answer does.
func WithAnswers(ctx context.Context, words []string) context.Context {
	return context.WithValue(ctx, answersKey{}, words)
}

func action(name string) rawjson.Value {
	return rawjson.Object(rawjson.Field("action", rawjson.String(name)))
}

func (r *Responder) fillForm(ctx context.Context, q client.Question) (rawjson.Value, error) {
	form := schema.New(q.Params.Get("requestedSchema"))
	answers, ok := ctx.Value(answersKey{}).([]string)
	if !ok {
		answers = r.Answers
	}
	if len(answers) > 0 {
		content, err := r.fillFrom(answers, form)
		return action("accept").With("content", content), err
	}

	result := action("decline")
	err := r.Console.Converse(ctx, func(d *term.Dialog) error {
		introduce(d.Stream, q, "asks")
		content, err := AskFields(d, rawjson.EmptyObject, form.Properties())
		if err != nil {
			return err
		}
		for {
			answer, err := d.Ask("Send this answer? [Y/n] ")
			switch answer = strings.ToLower(strings.TrimSpace(answer)); {
			case err != nil, answer == "n", answer == "no":
				return err
			case answer == "", answer == "y", answer == "yes":
				result = action("accept").With("content", content)
				return nil
			}
		}
	})
	if errors.Is(err, term.ErrNoTerminal) {
		r.Console.Warnf("declined a question from %s, with no terminal to ask on: %q; answer it with --answer %s",
			q.Server, fault.Excerpt(q.Params.Get("message").Text(), 200), answerExample(form))
	}
	return conclude(result, err)
}

// conclude turns the way that a dialog ended into an elicitation's result.
func conclude(result rawjson.Value, err error) (rawjson.Value, error) {
	switch {
	case errors.Is(err, term.ErrNoTerminal):
		return action("decline"), nil
	case errors.Is(err, io.EOF):
		return action("cancel"), nil
	}
	return result, err
}

func answerExample(form schema.Schema) string {
	if properties := form.Properties(); len(properties) > 0 {
		return properties[0].Name + "=VALUE"
	}
	return "{}"
}

// fillFrom takes the answers that this form has fields for, since others may
// be meant for a later form, and the defaults of the rest.
func (r *Responder) fillFrom(answers []string, form schema.Schema) (rawjson.Value, error) {
	given, err := schema.Parser{Schema: form}.Parse(answers)
	if err != nil {
		return given, err
	}
	var fields []rawjson.Member
	for _, p := range form.Properties() {
		fields = append(fields, rawjson.Field(p.Name, given.Get(p.Name).Or(defaultOf(p))))
	}
	for _, m := range given.Members() {
		if !slices.ContainsFunc(fields, func(f rawjson.Member) bool { return f.Name == m.Name }) {
			r.Console.Warnf("this form has no field %s, so it did not get that answer", m.Name)
		}
	}
	content := rawjson.Object(fields...)
	if err = form.CheckArguments(content); errors.Is(err, schema.ErrMissing) {
		err = fault.Usage.Errorf("%w", err).WithHint("give each with --answer name=value")
	}
	return content, err
}

// defaultOf leaves out a null default, which a form's answer may not hold.
func defaultOf(p schema.Property) rawjson.Value { return p.Default().Or(rawjson.Value{}) }
