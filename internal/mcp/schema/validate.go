package schema

import (
	"errors"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
)

// Violation says how a value breaks a schema.
type Violation struct {
	Path   string // dotted field names; empty for the value itself
	Reason string
}

func (v *Violation) Error() string {
	if v.Path == "" {
		return v.Reason
	}
	return v.Path + ": " + v.Reason
}

// Validator checks values against one schema.
type Validator struct {
	// Partial is set where a pattern is beyond RE2, as with a lookahead, so that some faults go unseen.
	Partial bool

	schema     Schema
	resolved   *jsonschema.Resolved
	references *graph    // nil without any
	steps      []float64 // as in copier
	respelt    []string
}

// Validate returns a *Violation for the first fault in value. Any other error
// means that the value could not be judged.
func (v *Validator) Validate(value rawjson.Value) error {
	if v.references != nil && !v.references.affords(value) {
		return ErrTooCostly
	}
	var decoded any
	if err := value.Decode(&decoded); err != nil {
		return err
	}
	resolved := v.resolved
	// A step that the library would divide this value by wrongly is left out.
	if skipped := slices.DeleteFunc(slices.Clone(v.steps), func(step float64) bool { return !misdivides(decoded, step) }); len(skipped) > 0 {
		var err error
		if resolved, err = (&copier{skipped: skipped}).resolve(v.schema); err != nil {
			return err
		}
	}
	if err := resolved.Validate(decoded); err != nil {
		return violation(strings.NewReplacer(v.respelt...).Replace(err.Error()))
	}
	return nil
}

// The library reports a chain such as "validating root: validating
// /properties/n: minimum: 0/1 is less than 1.000000".
var (
	chainLink   = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^validating (?:.*?/properties/([^/]*?)|.*?): `) })
	numberNoise = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`-?\d+(/\d+|\.\d{6})\b`) })
)

const fitsNoForm = "fits none of the allowed forms"

func violation(reason string) *Violation {
	var path []string
	for strings.HasPrefix(reason, "validating ") {
		link, rest, _ := strings.Cut(reason, ": ")
		if match := chainLink().FindStringSubmatch(link + ": "); match != nil && match[1] != "" {
			path = append(path, jsontext.Pointer("/"+match[1]).LastToken())
		}
		reason = rest
	}
	if keyword, causes, ok := strings.Cut(reason, "\n"); ok && strings.HasPrefix(keyword, "anyOf") {
		first, _, _ := strings.Cut(causes, "\n")
		reason = fitsNoForm + "; the first says " + violation(first).Error()
	} else if strings.HasPrefix(reason, "oneOf: did not") {
		reason = fitsNoForm
	} else if keyword, _, _ := strings.Cut(reason, ":"); keyword == "multipleOf" || strings.HasSuffix(keyword, "imum") {
		reason = numberNoise().ReplaceAllStringFunc(reason, shortestNumber)
	}
	return &Violation{strings.Join(path, "."), fault.Excerpt(reason, 300)}
}

func shortestNumber(fraction string) string {
	exact, ok := new(big.Rat).SetString(fraction)
	if !ok {
		return fraction
	}
	n, _ := exact.Float64()
	return number(n).Raw()
}

// Validators checks values against parts of schemas. Thousands of tools share
// a few dozen sets of constraints, so it compiles each set once.
type Validators map[string]*Validator

// Check returns how value breaks s, and nil if it fits or cannot be judged.
// Behind a reference, only the type and the choices are held against it.
func (known Validators) Check(s Schema, value rawjson.Value) error {
	if !hasType(value, s.Types()) {
		return mismatch(s, value)
	}
	if choices := s.Choices(); choices != nil && !isAmong(value, choices) {
		return &Violation{Reason: excerpt(value) + " is none of the allowed values"}
	}
	constraints := slices.DeleteFunc(slices.Clone(s.node.Members()), func(keyword rawjson.Member) bool {
		return slices.Contains([]string{"type", "enum", "title", "description", "default", "examples"}, keyword.Name)
	})
	rest := rawjson.Object(constraints...)
	if len(constraints) == 0 || strings.Contains(rest.Raw(), `"$ref"`) {
		return nil
	}
	validator, compiled := known[rest.Raw()]
	if !compiled {
		validator, _ = New(rest).Compile()
		known[rest.Raw()] = validator
	}
	if validator == nil {
		return nil
	}
	if violation, ok := errors.AsType[*Violation](validator.Validate(value)); ok {
		return violation
	}
	return nil
}
