package testkit

import (
	"strings"
	"testing"

	"mcpry/internal/fault"
	"mcpry/internal/rawjson"
)

// Result is how a program ended. Its checks fail the test, and can be chained.
type Result struct {
	t              testing.TB
	args           []string
	Stdout, Stderr string
	Code           int
}

func (r Result) check(ok bool, format string, args ...any) Result {
	r.t.Helper()
	if !ok {
		r.t.Fatalf(format+"\ncommand: %q\nexit: %d\nstdout: %s\nstderr: %s",
			append(args, r.args, r.Code, clip(r.Stdout), clip(r.Stderr))...)
	}
	return r
}

func clip(text string) string { return fault.Excerpt(text, 6000) }

// Exit checks the exit code.
func (r Result) Exit(code int) Result {
	r.t.Helper()
	return r.check(r.Code == code, "want exit %d", code)
}

// Prints checks for success and exactly this standard output.
func (r Result) Prints(text string) Result {
	r.t.Helper()
	return r.Exit(0).check(r.Stdout == text, "want exactly %q", clip(text))
}

// Out checks that standard output has each text.
func (r Result) Out(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		r.check(strings.Contains(r.Stdout, text), "want %q on stdout", text)
	}
	return r
}

// Err checks that standard error has each text.
func (r Result) Err(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		r.check(strings.Contains(r.Stderr, text), "want %q on stderr", text)
	}
	return r
}

// Lacks checks that neither output has any of the texts.
func (r Result) Lacks(texts ...string) Result {
	r.t.Helper()
	for _, text := range texts {
		r.check(!strings.Contains(r.Stdout, text) && !strings.Contains(r.Stderr, text), "want no %q", text)
	}
	return r
}

// JSON parses standard output.
func (r Result) JSON() rawjson.Value {
	r.t.Helper()
	value, err := rawjson.Parse(r.Stdout)
	r.check(err == nil, "want JSON: %v", err)
	return value
}
