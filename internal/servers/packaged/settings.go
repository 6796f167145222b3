package packaged

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/secret"
)

// Settings are what the user supplies for one Read.
type Settings struct {
	Given        map[string][]string // each name's values, in order
	RequiredOnly bool                // a value counts only if the package requires it
	Absolute     func(path string) string
	// Download saves what is at a URL in a file.
	Download func(url string, to *os.File) error

	declared map[string]bool
	optional []string
	missing  map[string]string // to its description
	err      error
}

// setting is one value that a package takes, in either format.
type setting struct {
	name, description, format  string
	defaults, choices          []string
	required, secret, multiple bool
	least, most                *float64
}

// Took reports whether a name is that of one of the package's settings.
func (s *Settings) Took(name string) bool { return s.declared[name] }

// Names returns the names of the package's settings, in order.
func (s *Settings) Names() []string { return slices.Sorted(maps.Keys(s.declared)) }

// values returns the user's values of a setting, or else its defaults. What is wrong is kept for done.
func (s *Settings) values(wanted setting) []string {
	if s.declared == nil {
		s.declared, s.missing = map[string]bool{}, map[string]string{}
	}
	s.declared[wanted.name] = true
	values := slices.Clone(s.Given[wanted.name])
	if !wanted.multiple && len(values) > 1 { // the last one wins, as for any variable
		values = values[len(values)-1:]
	}
	for i, value := range values {
		if wanted.secret {
			secret.Add(value)
		}
		if err := wanted.check(value); err != nil {
			s.err = fault.Usage.Errorf("the setting %s %w", wanted.name, err)
		}
		if value != "" && slices.Contains([]string{"file", "directory", "filepath"}, wanted.format) {
			values[i] = s.Absolute(value) // the server runs in another folder
		}
	}
	if values != nil && !wanted.required {
		s.optional = append(s.optional, wanted.name)
	}
	if values == nil || s.RequiredOnly && !wanted.required {
		values = wanted.defaults
	}
	if wanted.required && strings.Join(values, "") == "" {
		s.missing[wanted.name] = wanted.description
	}
	return values
}

func (s setting) check(value string) error {
	number, notNumber := strconv.ParseFloat(value, 64)
	switch {
	case len(s.choices) > 0 && !slices.Contains(s.choices, value):
		return fmt.Errorf("must be one of %s", strings.Join(s.choices, ", "))
	case s.format == "boolean" && value != "true" && value != "false":
		return errors.New("must be true or false")
	case s.format != "number":
	case notNumber != nil, math.IsNaN(number):
		return errors.New("must be a number")
	case s.least != nil && number < *s.least:
		return fmt.Errorf("must be at least %v", *s.least)
	case s.most != nil && number > *s.most:
		return fmt.Errorf("must be at most %v", *s.most)
	}
	return nil
}

// done names all the settings that are missing, or else one that is wrong.
func (s *Settings) done(file string) error {
	if len(s.missing) == 0 {
		return s.err
	}
	err := fault.Usage.Errorf("%s lacks required settings, so nothing was run", file).WithHint("add")
	for _, name := range slices.Sorted(maps.Keys(s.missing)) {
		err.Details = append(err.Details, name+": "+fault.Excerpt(cmp.Or(s.missing[name], "not described"), 200))
		err.Hint += " -e " + name + "=VALUE"
	}
	return err
}

// variables are the values that references such as {name} and ${name} stand for. One that is not set has none.
type variables map[string][]string

func nameIn(reference string) string { return strings.Trim(reference, "${}") }

// fill replaces the references that it knows. It makes one pass, so that a value stays text whatever it holds.
func (v variables) fill(text string, reference *regexp.Regexp) string {
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		if values, isKnown := v[nameIn(match)]; isKnown {
			return strings.Join(values, ",")
		}
		return match
	})
}

// lacks reports whether a text refers to a variable that is not set.
func (v variables) lacks(text string, reference *regexp.Regexp) bool {
	return slices.ContainsFunc(reference.FindAllString(text, -1), func(match string) bool {
		values, isKnown := v[nameIn(match)]
		return isKnown && len(values) == 0
	})
}
