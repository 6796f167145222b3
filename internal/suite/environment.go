package suite

import (
	"iter"
	"maps"
	"os"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/sys/textfile"
)

// readEnvironment gives the environment's variables among uses their values: from -e, then the files of variables,
// then mcpry's own. It returns the paths of those files, where a later one wins.
func (r *fileRun) readEnvironment(uses []use) (paths []string, _ error) {
	var flagPaths []string
	fromFlags := map[string]string{}
	for _, path := range r.runner.Options.EnvFiles {
		variables, err := textfile.ReadEnv(absolute(path))
		if err != nil {
			return nil, err
		}
		maps.Copy(fromFlags, variables)
		flagPaths = append(flagPaths, absolute(path))
	}
	maps.Insert(fromFlags, lastOfEach(r.runner.Options.Env, "="))
	if err := r.lookUp(fromFlags, usesIn(r.file.envFiles...)); err != nil {
		return nil, err
	}
	all := map[string]string{}
	for _, n := range r.file.envFiles {
		variables, err := textfile.ReadEnv(r.path(n))
		if err != nil {
			return nil, mistake(n.Line, "%v", err)
		}
		maps.Copy(all, variables)
		paths = append(paths, r.path(n))
	}
	maps.Copy(all, fromFlags)
	return append(paths, flagPaths...), r.lookUp(all, uses)
}

func (r *fileRun) lookUp(given map[string]string, uses []use) error {
	for _, u := range uses {
		name, isEnv := strings.CutPrefix(u.name, envPrefix)
		if !isEnv || r.values[u.name].Exists() {
			continue
		}
		value, isSet := given[name]
		if !isSet {
			value, isSet = os.LookupEnv(name)
		}
		if !isSet {
			return mistake(u.line, "the environment variable %s is not set", name).
				WithHint("export it, or add -e %s=value or --env-file", name)
		}
		r.values[u.name] = rawjson.String(value)
		// A secret is masked in all of the run's output, so a setting such as 8080 must not become one.
		const shortest = 4
		if len(value) >= shortest && !secret.IsSetting(name, value) {
			secret.AddAs(value, reference(u.name))
			secret.AddGiven(name, value)
		}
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
			replaces := func(later string) bool { return strings.HasPrefix(later+separator, name+separator) }
			if !slices.ContainsFunc(settings[i+1:], replaces) && !yield(strings.TrimSpace(name), value) {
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
