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

// Judge returns a *Breach if a successful result is one that real clients reject.
func (step Step) Judge() error {
	if err := step.JudgeForm(); err != nil {
		return err
	}
	tool := step.Item
	if step.Verb != VerbCall || !tool.OutputSchema().IsSet() || !step.succeeded() {
		return nil
	}
	structured := mcp.ToolResult{JSON: step.Result}.Structured()
	if !structured.Exists() {
		err := fmt.Errorf("%s has an outputSchema, but gave no structuredContent", tool.ID)
		return &Breach{OffSchema, err, step.Result}
	}
	validator, err := schema.New(tool.OutputSchema()).Compile()
	if err == nil {
		err = validator.Validate(structured)
	}
	if violation, ok := errors.AsType[*schema.Violation](err); ok {
		flaw := OffSchema
		if violation.FormatOnly {
			flaw = OffFormat
		}
		return &Breach{flaw, fmt.Errorf("the output of %s breaks its outputSchema: %w", tool.ID, err), structured}
	}
	if err != nil {
		err = fault.Failed.Errorf("cannot hold the output of %s to its outputSchema: %w", tool.ID, err).
			WithHint("mcpry check says more about a schema")
		return &Breach{Flaw: Unjudged, Err: err}
	}
	return nil
}

// JudgeForm is Judge without the outputSchema: it finds only a result that is Malformed.
func (step Step) JudgeForm() error {
	if step.Verb == VerbRaw || !step.succeeded() {
		return nil
	}
	var problem string
	switch kind := step.Result.Get("resultType"); {
	case kind.IsSet() && kind.Text() != "complete":
		problem = "has the unknown resultType " + fault.Excerpt(kind.OneLine(), 60)
	case step.HasContent():
		return nil
	case step.Verb == VerbRead:
		problem = "has no contents"
	case step.Verb == VerbPrompt:
		problem = "has no messages"
	default:
		problem = "has neither content nor structuredContent"
	}
	return &Breach{Malformed, fmt.Errorf("the result of %s %s", step.Name, problem), step.Result}
}

// HasContent reports whether the result has the member that its verb calls for, even an empty one.
func (step Step) HasContent() bool {
	switch step.Verb {
	case VerbRead:
		contents := step.Result.Get("contents")
		return contents.IsArray() || contents.IsObject()
	case VerbPrompt:
		return step.Result.Get("messages").IsArray()
	default:
		return step.Result.Get("content").IsSet() || step.Result.Get("structuredContent").IsSet()
	}
}

func (step Step) succeeded() bool {
	return step.Err == nil && step.Result.Exists() && !step.ToolFailed()
}
