package session

import (
	"errors"
	"fmt"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
)

// Flaw is a way in which a result is not what real clients take.
type Flaw int

// The flaws.
const (
	// Malformed is a result without content, or of an unknown type.
	Malformed Flaw = iota
	// OffSchema is structured content that breaks the tool's outputSchema, or is missing.
	OffSchema
	// OffFormat breaks only a format in that schema, which some clients do not check.
	OffFormat
	// Unjudged is a result that could not be held to the schema.
	Unjudged
)

// Breach is what is wrong with a result.
type Breach struct {
	Flaw   Flaw
	Err    error
	Actual rawjson.Value // the part at fault, if one is
}

func (b *Breach) Error() string { return b.Err.Error() }
func (b *Breach) Unwrap() error { return b.Err }

// ToolFailed reports whether the step called a tool, and the tool says that it failed.
func (step Step) ToolFailed() bool {
	return step.Verb == VerbCall && mcp.ToolResult{JSON: step.Result}.IsError()
}

// Judge returns a *Breach if a tool's successful result is one that real clients reject.
func (step Step) Judge() error {
	result, tool := mcp.ToolResult{JSON: step.Result}, step.Item
	if !tool.OutputSchema().IsSet() || !step.Result.Exists() || result.IsError() {
		return nil
	}
	if !result.Structured().Exists() {
		return &Breach{OffSchema, fmt.Errorf("%s has an outputSchema, but gave no structuredContent", tool.ID), step.Result}
	}
	validator, err := schema.New(tool.OutputSchema()).Compile()
	if err == nil {
		err = validator.Validate(result.Structured())
	}
	if _, isViolation := errors.AsType[*schema.Violation](err); isViolation {
		err = fmt.Errorf("the output of %s breaks its outputSchema: %w", tool.ID, err)
		return &Breach{OffSchema, err, result.Structured()}
	}
	if err != nil {
		err = fault.Failed.Errorf("cannot hold the output of %s to its outputSchema: %w", tool.ID, err).
			WithHint("mcpry check says more about a schema")
		return &Breach{Flaw: Unjudged, Err: err}
	}
	return nil
}
