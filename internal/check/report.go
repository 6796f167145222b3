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

// Finding is one fault. In a Verdict, it stands for every place that has the same cause.
type Finding struct {
	Server    string // in an audit
	Rule      *Rule
	Subject   string // of the first place
	Message   string
	Places    []Place
	Revisions []mcp.Revision // those on which it showed, newest first
	Repeat    string         // a command line that shows it again
	SDK       string         // says so where the server's SDK is the cause

	tool  string
	level Level // if it is not the rule's
	// part is the kind of place, such as ".default". Findings of one rule, part and message have one cause.
	part string
}

// Place is where a fault shows.
type Place struct {
	Tool    string // empty where it concerns no single tool
	Subject string // such as "find: inputSchema.properties.q.default"
}

// Tools returns the names of the tools that a finding concerns.
func (f Finding) Tools() (names []string) {
	for _, place := range f.Places {
		if place.Tool != "" {
			names = append(names, place.Tool)
		}
	}
	return slices.Compact(names) // the places of a tool are found together
}

// MarshalJSON spells a finding out with the words of its rule.
func (f Finding) MarshalJSON() ([]byte, error) {
	var subjects []string
	for _, place := range f.Places {
		subjects = append(subjects, place.Subject)
	}
	return []byte(rawjson.From(struct {
		Server    string         `json:"server,omitempty"`
		Rule      string         `json:"rule"`
		Level     Level          `json:"level"`
		Subject   string         `json:"subject"`
		Message   string         `json:"message"`
		Breaks    string         `json:"breaks"`
		Fix       string         `json:"fix"`
		SDK       string         `json:"sdk,omitempty"`
		Tools     []string       `json:"tools"`
		Subjects  []string       `json:"subjects"`
		Revisions []mcp.Revision `json:"revisions,omitempty"`
		Repeat    string         `json:"repeat,omitempty"`
	}{f.Server, f.Rule.Name, f.Rule.Level, f.Subject, f.Message, f.Rule.Breaks, f.Rule.Fix, f.SDK,
		f.Tools(), subjects, f.Revisions, f.Repeat}).Raw()), nil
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
