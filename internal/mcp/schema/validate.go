package schema

import (
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"mcpry/internal/rawjson"
)

// Violation says how a value breaks a schema.
type Violation struct {
	Path   string // as in lines[0].count; empty for the value itself
	Reason string
	// FormatOnly is set where the value fits but for a format, which not every validator checks.
	FormatOnly bool

	flaws []flaw // all that were found, in order
}

func (v *Violation) Error() string {
	if v.Path == "" {
		return v.Reason
	}
	return v.Path + ": " + v.Reason
}

// Validator checks values against one schema. Any goroutine may use it.
type Validator struct {
	root       *jsonschema.Schema
	subschemas int

	mu          sync.Mutex // held through a validation, which the rest describes
	meter       meter
	skipFormats bool
	brokeFormat bool
}

// Validate returns a *Violation for one fault in value, always the same one. Any other error means that the
// value could not be judged.
func (v *Validator) Validate(value rawjson.Value) error {
	size := len(value.Raw())
	if size > maxValueBytes {
		return limitError("the value is over %d MiB", maxValueBytes>>20)
	}
	tree := value.Tree()
	depth, err := measure(tree, 0)
	if err != nil {
		return err
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	v.brokeFormat = false
	run := func(skipFormats bool) error {
		v.meter = newMeter(size, depth)
		v.skipFormats = skipFormats
		err := v.root.Validate(tree)
		if v.meter.err != nil {
			return v.meter.err
		}
		if failure, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
			return explain(failure, tree)
		}
		return err
	}
	err = run(false)
	if violation, ok := errors.AsType[*Violation](err); ok && v.brokeFormat {
		if graver := run(true); graver != nil {
			return graver
		}
		violation.FormatOnly = true
	}
	return err
}

// breach returns how a value breaks more than a format, and nil if it does not or cannot be judged.
func (v *Validator) breach(value rawjson.Value) *Violation {
	if violation, ok := errors.AsType[*Violation](v.Validate(value)); ok && !violation.FormatOnly {
		return violation
	}
	return nil
}

// CheckDefault returns how value breaks s, which may be a part of a schema, and nil if it fits or cannot be
// judged. Behind a reference, only the type and the choices are held against it.
func (s Schema) CheckDefault(value rawjson.Value) error {
	if !hasType(value, s.Types()) {
		return mismatch(s, value)
	}
	if choices := s.Choices(); choices != nil && !isAmong(value, choices) {
		return &Violation{Reason: excerpt(value) + " is none of the allowed values"}
	}
	// Without these, thousands of tools share a few dozen schemas, and each is compiled once.
	constraints := slices.DeleteFunc(slices.Clone(s.node.Members()), func(m rawjson.Member) bool {
		return m.Name == "type" || m.Name == "enum" || KeywordNamed(m.Name).Role == Annotation
	})
	rest := rawjson.Object(constraints...)
	if len(constraints) == 0 || strings.Contains(rest.Raw(), `"$ref"`) {
		return nil
	}
	if validator, err := New(rest).Compile(); err == nil {
		if violation := validator.breach(value); violation != nil {
			return violation
		}
	}
	return nil
}
