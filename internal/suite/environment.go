package suite

import (
	"cmp"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/rawjson"
	"mcpry/internal/sys/textfile"
)

// environment is what ${env:NAME} reads: -e, then files of variables, then mcpry's own.
type environment map[string]string

func (e environment) read(paths []string) error {
	for _, path := range paths {
		variables, err := textfile.ReadEnv(path)
		if err != nil {
			return err
		}
		maps.Copy(e, variables)
	}
	return nil
}

func (r *fileRun) readEnvironment(env environment) error {
	flags := r.runner.Options
	readFlags := func() error {
		err := env.read(flags.EnvFiles)
		maps.Insert(env, lastOfEach(flags.Env, "="))
		return err
	}
	if err := cmp.Or(readFlags(), r.lookUp(env, usesIn(r.file.envFiles...))); err != nil {
		return err
	}
	for _, n := range r.file.envFiles {
		if err := env.read([]string{r.path(n)}); err != nil {
			return mistake(n.Line, "%v", err)
		}
	}
	return readFlags() // again, since they win
}

// lookUp gives the environment's variables among uses their values.
func (r *fileRun) lookUp(env environment, uses []use) error {
	for _, u := range uses {
		name, isEnv := strings.CutPrefix(u.name, envPrefix)
		if !isEnv || r.values[u.name].Exists() {
			continue
		}
		value, set := env[name]
		if !set {
			value, set = os.LookupEnv(name)
		}
		if !set {
			return mistake(u.line, "the environment variable %s is not set", name).WithHint("export it, or add -e %s=value or --env-file", name)
		}
		r.values[u.name] = rawjson.String(value)
		r.secrets.add(value, reference(u.name))
	}
	return nil
}

// lastOfEach yields the name and value of each setting that no later one
// replaces. A name alone takes its value from the environment.
func lastOfEach(settings []string, separator string) iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for i, setting := range settings {
			name, value, given := strings.Cut(setting, separator)
			if !given {
				value = os.Getenv(name)
			}
			replaced := slices.ContainsFunc(settings[i+1:], func(later string) bool { return strings.HasPrefix(later+separator, name+separator) })
			if !replaced && !yield(strings.TrimSpace(name), value) {
				return
			}
		}
	}
}

// unlessGiven returns a map of settings without those that a flag gives too.
func unlessGiven(settings *yaml.Node, flags []string, separator string) *yaml.Node {
	kept := newMap()
	for key, value := range fields(settings) {
		isGiven := slices.ContainsFunc(flags, func(flag string) bool {
			name, _, _ := strings.Cut(flag, separator)
			return name == key.Value || separator == ":" && strings.EqualFold(name, key.Value)
		})
		if !isGiven {
			put(kept, key.Value, value)
		}
	}
	return kept
}
