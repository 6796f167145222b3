package view

import (
	"mcpry/internal/rawjson"
	"mcpry/internal/term"
	"mcpry/internal/web/apphost"
)

// App shows what a tool's view did without a window.
type App apphost.Report

// JSON returns the report.
func (a App) JSON() rawjson.Value { return rawjson.From(a) }

// Show writes the view's calls and its problems. The screenshot shows the rest.
func (a App) Show(out, _ *term.Stream) {
	for _, call := range a.Calls {
		verb := term.Dim.Of("called ")
		if call.Refused {
			verb = term.Yellow.Of("refused")
		}
		out.Printf("%s  %s %s\n", verb, call.Tool, call.Arguments.OneLine())
	}
	for _, text := range a.Errors {
		out.Printf("%s    %s\n", term.Red.Of("error"), text)
	}
	for _, v := range a.Violations {
		out.Printf("%s  %s (%s)\n         %s\n", term.Red.Of("blocked"), v.Blocked, v.Directive, v.Fix)
	}
	if apphost.Report(a).Err() == nil {
		out.Printf("%s       the view initialised, threw nothing, and kept to its policy\n", term.Green.Of("ok"))
	}
}
