package check

import (
	"slices"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// Report is the outcome of a check, and the shape of its JSON. The run's secrets are masked in it.
type Report struct {
	Server    rawjson.Value  `json:"server"`    // what it says of itself
	Revisions []mcp.Revision `json:"revisions"` // those that were checked, newest first
	Verdict
	Probed            Probed `json:"probed,omitzero"`
	Tokens            int    `json:"tokens"` // of the tools and the instructions
	ToolTokens        []Cost `json:"toolTokens"`
	InstructionTokens int    `json:"instructionTokens"`
}

// Verdict is what a check or an audit has found.
type Verdict struct {
	Findings []Finding `json:"findings"` // errors, warnings and then notes, with those of one rule together
	Errors   int       `json:"errors"`
	Warnings int       `json:"warnings"`
	Notes    int       `json:"notes"`
	Ignored  int       `json:"ignored"`
	Skipped  []string  `json:"skipped"` // what could not be judged, and why
	Failed   bool      `json:"-"`       // it should fail a build
	Stopped  error     `json:"-"`       // why a server could not be examined
}

// Finding is one fault in one place.
type Finding struct {
	Server    string // in an audit
	Rule      *Rule
	Subject   string
	Message   string
	Revisions []mcp.Revision // those on which it showed, newest first
	Repeat    string         // a command line that shows it again
}

// MarshalJSON spells a finding out with the words of its rule.
func (f Finding) MarshalJSON() ([]byte, error) {
	rule := f.Rule
	return []byte(rawjson.From(struct {
		Server    string         `json:"server,omitempty"`
		Rule      string         `json:"rule"`
		Level     Level          `json:"level"`
		Subject   string         `json:"subject"`
		Message   string         `json:"message"`
		Breaks    string         `json:"breaks"`
		Fix       string         `json:"fix"`
		Revisions []mcp.Revision `json:"revisions,omitempty"`
		Repeat    string         `json:"repeat,omitempty"`
	}{f.Server, rule.Name, rule.Level, f.Subject, f.Message, rule.Breaks, rule.Fix, f.Revisions, f.Repeat}).Raw()), nil
}

func (c *checker) report(server mcp.Server, costs []Cost) *Report {
	r := &Report{Server: secret.MaskJSON(server.Info), Revisions: c.revisions, Probed: c.probed, ToolTokens: costs}
	r.Verdict = c.verdict(c.found.snapshot())
	r.InstructionTokens = tokenCounter{}.count(server.Instructions)
	r.Tokens = r.InstructionTokens + totalOf(costs)
	for i, cost := range costs {
		costs[i].Name = secret.Mask(cost.Name)
	}
	return r
}

// verdict orders, counts and masks findings. It leaves the names of rules alone, since scripts depend on them.
func (o Options) verdict(found []Finding, skipped []string) (v Verdict) {
	byRule := map[*Rule][]Finding{}
	for _, f := range found {
		f.Server, f.Subject, f.Message = secret.Mask(f.Server), secret.Mask(f.Subject), secret.Mask(f.Message)
		byRule[f.Rule] = append(byRule[f.Rule], f)
	}
	byLevel := map[Level][]Finding{}
	for _, rule := range Rules() {
		if slices.Contains(o.Ignore, rule.Name) {
			v.Ignored += len(byRule[rule])
		} else {
			byLevel[rule.Level] = append(byLevel[rule.Level], byRule[rule]...)
		}
	}
	v.Findings = slices.Concat(byLevel[Error], byLevel[Warning], byLevel[Note])
	v.Errors, v.Warnings, v.Notes = len(byLevel[Error]), len(byLevel[Warning]), len(byLevel[Note])
	v.Failed = v.Errors > 0 || o.Strict && v.Warnings > 0
	for _, gap := range skipped {
		v.Skipped = append(v.Skipped, secret.Mask(gap))
	}
	return v
}
