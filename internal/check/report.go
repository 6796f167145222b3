package check

import (
	"slices"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// Report is the outcome of a check, and the shape of its JSON. The run's secrets are masked in it.
type Report struct {
	Server            rawjson.Value  `json:"server"`    // what it says of itself
	Revisions         []mcp.Revision `json:"revisions"` // those that were checked, newest first
	Findings          []Finding      `json:"findings"`  // errors first, and those of one rule together
	Errors            int            `json:"errors"`
	Warnings          int            `json:"warnings"`
	Ignored           int            `json:"ignored"`
	Skipped           []string       `json:"skipped"` // what could not be judged, and why
	Probed            Probed         `json:"probed,omitzero"`
	Tokens            int            `json:"tokens"` // of the tools and the instructions
	ToolTokens        []Cost         `json:"toolTokens"`
	InstructionTokens int            `json:"instructionTokens"`
	Failed            bool           `json:"-"` // the check should fail a build
	Stopped           error          `json:"-"` // why only the login set-up was checked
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
	r.InstructionTokens = tokenCounter{}.count(server.Instructions)
	r.Tokens = r.InstructionTokens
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
	r.mask()
	return r
}

// mask leaves the names of rules and fields alone, since scripts depend on them.
func (r *Report) mask() {
	r.Server = secret.MaskJSON(r.Server)
	for i := range r.Findings {
		f := &r.Findings[i]
		f.Subject, f.Message = secret.Mask(f.Subject), secret.Mask(f.Message)
	}
	for i, note := range r.Skipped {
		r.Skipped[i] = secret.Mask(note)
	}
	for i, cost := range r.ToolTokens {
		r.ToolTokens[i].Name = secret.Mask(cost.Name)
	}
}
