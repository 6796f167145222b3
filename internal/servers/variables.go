package servers

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp/wire"
	"mcpry/internal/secret"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/sys/paths"
	"mcpry/internal/sys/textfile"
)

// filler fills in the references of one saved entry. It gathers what is
// missing, so that one error can name it all.
type filler struct {
	ctx      context.Context
	prompter Prompter
	tap      wire.Tap
	word     string
	folder   string
	given    map[string]string // by -e and --env-file
	answers  map[string]string

	missing map[string]hosts.Part // by source
	err     error
}

func (o Options) newFiller(ctx context.Context, word string, entry *hosts.Entry) (*filler, error) {
	env, shown, err := o.environment()
	if err != nil {
		return nil, err
	}
	f := &filler{ctx: ctx, prompter: o.Prompter, tap: o.Tap, word: word, folder: entry.Folder,
		given: map[string]string{}, answers: map[string]string{}, missing: map[string]hosts.Part{}}
	for _, variable := range env[len(env)-len(shown):] {
		name, value, _ := strings.Cut(variable, "=")
		f.given[name] = value
	}
	return f, nil
}

// fill fills in a text, and adds what is secret in the values to package secret.
func (f *filler) fill(text hosts.Text) string {
	return text.Expand(func(part hosts.Part) string {
		value, found := f.lookUp(part)
		switch {
		case part.Default != nil && value == "":
			value = *part.Default
		case !found:
			return f.standIn(part)
		}
		if part.Kind == hosts.Input && !part.Open {
			secret.Add(value)
		}
		secret.AddGiven(part.Value, value)
		return value
	})
}

// standIn returns what takes the place of a reference that has no value.
func (f *filler) standIn(part hosts.Part) string {
	switch part.IfUnset {
	case hosts.Stay:
	case hosts.StayAndWarn:
		f.tap.Warnf("%s is not set, so %s gets the text $%s", part.Source(), f.word, part.Value)
	default:
		f.missing[part.Source()] = part
	}
	return "$" + part.Value
}

// leavesOut reports whether a variable or a header is not to be passed, for want of a value.
func (f *filler) leavesOut(text hosts.Text) bool {
	if len(text) != 1 || text[0].IfUnset != hosts.LeaveOut {
		return false
	}
	_, found := f.lookUp(text[0])
	return !found
}

// fillIfSet is fill for a setting of a login, which a stored login can do without.
func (f *filler) fillIfSet(text hosts.Text) string {
	for _, part := range text {
		if part.Kind != hosts.Variable || part.Default != nil || part.IfUnset == hosts.Stay {
			continue
		}
		if _, found := f.lookUp(part); !found {
			f.tap.Warnf("%s is not set, so a new login to %s goes without it", part.Source(), f.word)
			return ""
		}
	}
	return f.fill(text)
}

// fillShown is fill for an argument or a URL, where a key may have no name to give it away.
func (f *filler) fillShown(text hosts.Text) string {
	filled := f.fill(text)
	secret.Add(secret.Keys(filled)...)
	return filled
}

// path fills in a path, which starts in the entry's folder.
func (f *filler) path(text hosts.Text) string {
	return paths.Under(f.folder, hosts.ExpandHome(f.fill(text)))
}

func (f *filler) lookUp(part hosts.Part) (value string, found bool) {
	if part.Kind == hosts.File {
		data, err := textfile.Read(f.path(hosts.Plain(part.Value)))
		f.err = cmp.Or(f.err, err)
		return strings.TrimSpace(string(data)), true
	}
	if value, found := f.given[part.Value]; found {
		return value, true
	}
	if part.Kind == hosts.Input {
		return f.ask(part)
	}
	return os.LookupEnv(part.Value)
}

func (f *filler) ask(input hosts.Part) (answer string, answered bool) {
	if answer, answered := f.answers[input.Value]; answered || f.err != nil {
		return answer, true
	}
	if answer, answered := os.LookupEnv(answerPrefix + input.Value); answered {
		return answer, true
	}
	if f.prompter == nil {
		return "", false
	}
	answer, err := f.prompter.AskInput(f.ctx, f.word, input)
	if errors.Is(err, context.Canceled) {
		f.err = err
	} else if err == nil {
		f.answers[input.Value] = answer
	}
	return answer, err == nil
}

// answerPrefix starts the variables by which `up` hands what the user typed to
// its keeper, which has no terminal to ask on. No server gets them.
const answerPrefix = "MCPRY_ANSWER_"

func (f *filler) answerVariables() (variables []string) {
	for input, answer := range f.answers {
		variables = append(variables, answerPrefix+input+"="+answer)
	}
	return variables
}

// done reports what could not be filled in.
func (f *filler) done() error {
	if f.err != nil || len(f.missing) == 0 {
		return f.err
	}
	sources := slices.Sorted(maps.Keys(f.missing))
	verb := "is"
	if len(sources) > 1 {
		verb = "are"
	}
	flags := make([]string, len(sources))
	for i, source := range sources {
		flags[i] = "-e " + f.missing[source].Value + "=VALUE"
	}
	return fault.Usage.Errorf("%s needs %s, which %s not set", f.word, strings.Join(sources, " and "), verb).
		WithHint("add %s", strings.Join(flags, " "))
}
