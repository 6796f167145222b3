package suite

import (
	"errors"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/schema"
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
)

// outputCheck is a compiled outputSchema, or the reason that there is none.
type outputCheck struct {
	validator *schema.Validator
	err       error
}

// outputSchemas compiles each schema once. Its zero value is ready.
type outputSchemas struct {
	compiled map[string]outputCheck // by the schema's text
	console  *term.Console          // for warnings, if set
}

// check holds a tool's successful result to its outputSchema.
func (o *outputSchemas) check(line int, tool mcp.Item, json rawjson.Value) []Failure {
	result, declared := mcp.ToolResult{JSON: json}, tool.OutputSchema()
	if !declared.IsSet() || !json.Exists() || result.IsError() {
		return nil
	}
	if !result.Structured().Exists() {
		return []Failure{{Line: line, Message: tool.ID + " has an outputSchema, but gave no structuredContent", Actual: json.Raw()}}
	}
	if o.compiled == nil {
		o.compiled = map[string]outputCheck{}
	}
	check, known := o.compiled[declared.Raw()]
	if !known {
		check.validator, check.err = schema.New(declared).Compile()
		o.compiled[declared.Raw()] = check
		if check.err == nil && check.validator.Partial && o.console != nil {
			o.console.Warnf("the outputSchema of %s has a pattern beyond RE2, such as a lookahead, so it is checked in part", tool.ID)
		}
	}
	err := check.err
	if err == nil {
		err = check.validator.Validate(result.Structured())
	}
	if violation, ok := errors.AsType[*schema.Violation](err); ok {
		return []Failure{{Line: line, Message: "the output of " + tool.ID + " breaks its outputSchema: " + violation.Error(), Actual: result.Structured().Raw()}}
	} else if err != nil {
		return []Failure{{Line: line, Message: "cannot hold the output of " + tool.ID + " to its outputSchema: " + err.Error(), Hint: "mcpry check says more about a schema"}}
	}
	return nil
}
