package suite

import (
	"errors"

	"mcpry/internal/session"
)

// checkOutput holds a tool's successful result to what real clients take.
func checkOutput(line int, step session.Step) []Failure {
	breach, isBreach := errors.AsType[*session.Breach](step.Judge())
	if !isBreach {
		return nil
	}
	failure := failureOf(line, breach)
	failure.Actual = breach.Actual.Raw()
	return []Failure{failure}
}
