package servers

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/secret"
	"mcpry/internal/servers/hosts"
	"mcpry/internal/sys/textfile"
)

// filler fills in the references of one saved entry. It gathers what is
// missing, so that one error can name it all.
type filler struct {
	ctx      context.Context
	prompter Prompter
	word     string
	folder   string
	given    map[string]string // by -e and --env-file
	answers  map[string]string

	secrets []string              // which no message may repeat
	missing map[string]hosts.Part // by source
	err     error
}

func (o Options) newFiller(ctx context.Context, word string, entry *hosts.Entry) (*filler, error) {
	env, shown, err := o.environment()
	if err != nil {
		return nil, err
	}
	f := &filler{ctx: ctx, prompter: o.Prompter, word: word, folder: entry.Folder,
		given: map[string]string{}, answers: map[string]string{}, missing: map[string]hosts.Part{}}
	for _, variable := range env[len(env)-len(shown):] {
		name, value, _ := strings.Cut(variable, "=")
		f.given[name] = value
	}
	return f, nil
}

func (f *filler) fill(text hosts.Text) string {
	return text.Expand(func(part hosts.Part) string {
		value, found := f.lookUp(part)
		if part.Default != nil && value == "" {
			return *part.Default
		}
		if !found {
			f.missing[part.Source()] = part
		}
		return value
	})
}

// fillShown is fill for an argument or a URL, which messages repeat.
func (f *filler) fillShown(text hosts.Text) string {
	var filled strings.Builder
	for _, part := range text {
		value := f.fill(hosts.Text{part})
		filled.WriteString(value)
		// A person needs to see a path or a URL, and a URL has its own masking.
		if part.Kind != hosts.Literal && !filepath.IsAbs(value) && !IsURL(value) {
			f.secrets = append(f.secrets, value)
		}
	}
	f.secrets = append(f.secrets, secret.Keys(filled.String())...)
	return filled.String()
}

// path fills in a path, which starts in the entry's folder.
func (f *filler) path(text hosts.Text) string {
	return Options{Base: f.folder}.path(hosts.ExpandHome(f.fill(text)))
}

func (f *filler) lookUp(part hosts.Part) (value string, found bool) {
	if part.Kind == hosts.File {
		data, err := textfile.Read(f.path(hosts.Plain(part.Value)))
		f.err = cmp.Or(f.err, err)
		return strings.TrimSpace(string(data)), true
	}
	if value, found = f.given[part.Value]; found {
		return value, true
	}
	if part.Kind == hosts.Input {
		return f.ask(part)
	}
	return os.LookupEnv(part.Value)
}

func (f *filler) ask(input hosts.Part) (answer string, answered bool) {
	if answer, answered = f.answers[input.Value]; answered || f.err != nil {
		return answer, true
	}
	if answer, answered = os.LookupEnv(answerPrefix + input.Value); answered {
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

// done hides the secrets, and reports what could not be filled in.
func (f *filler) done() error {
	secret.Add(f.secrets...)
	if f.err != nil || len(f.missing) == 0 {
		return f.err
	}
	sources, verb := slices.Sorted(maps.Keys(f.missing)), "is"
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
