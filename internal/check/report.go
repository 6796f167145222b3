package check

import (
	"slices"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
)

// Report is the outcome of a check, and the shape of its JSON.
type Report struct {
	Server     rawjson.Value  `json:"server"`    // what it says of itself
	Revisions  []mcp.Revision `json:"revisions"` // those that were checked, newest first
	Findings   []Finding      `json:"findings"`  // errors first, and those of one rule together
	Errors     int            `json:"errors"`
	Warnings   int            `json:"warnings"`
	Ignored    int            `json:"ignored"`
	Skipped    []string       `json:"skipped"` // what could not be judged, and why
	Probed     Probed         `json:"probed,omitzero"`
	Tokens     int            `json:"tokens"`
	ToolTokens []Cost         `json:"toolTokens"`
	Failed     bool           `json:"-"` // the check should fail a build
}

// Finding is one fault in one place.
type Finding struct {
	Rule      *Rule
	Subject   string
	Message   string
	Revisions []mcp.Revision // those on which it showed, newest first
	Repeat    string         // a command line that shows it again
}

// MarshalJSON spells a finding out with the words of its rule.
func (f Finding) MarshalJSON() ([]byte, error) {
	return []byte(rawjson.From(struct {
		Rule      string         `json:"rule"`
		Level     Level          `json:"level"`
		Subject   string         `json:"subject"`
		Message   string         `json:"message"`
		Breaks    string         `json:"breaks"`
		Fix       string         `json:"fix"`
		Revisions []mcp.Revision `json:"revisions,omitempty"`
		Repeat    string         `json:"repeat,omitempty"`
	}{f.Rule.Name, f.Rule.Level, f.Subject, f.Message, f.Rule.Breaks, f.Rule.Fix, f.Revisions, f.Repeat}).Raw()), nil
}

func (c *checker) report(server mcp.Server, costs []Cost) *Report {
	found, skipped := c.found.snapshot()
	r := &Report{Server: server.Info, Revisions: c.revisions, Skipped: skipped, Probed: c.probed, ToolTokens: costs}
	for _, cost := range costs {
		r.Tokens += cost.Tokens
	}
	byRule := map[*Rule][]Finding{}
	for _, finding := range found {
		byRule[finding.Rule] = append(byRule[finding.Rule], finding)
	}
	var errs, warnings []Finding
	for _, rule := range Rules() {
		switch {
		case slices.Contains(c.Ignore, rule.Name):
			r.Ignored += len(byRule[rule])
		case rule.Level == Error:
			errs = append(errs, byRule[rule]...)
		default:
			warnings = append(warnings, byRule[rule]...)
		}
	}
	r.Findings = slices.Concat(errs, warnings)
	r.Errors, r.Warnings = len(errs), len(warnings)
	r.Failed = r.Errors > 0 || c.Strict && r.Warnings > 0
	return r
}
