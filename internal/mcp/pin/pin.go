// Package pin keeps the definitions that a user has approved for a server: its tools, prompts and instructions.
//
// A Pin is a set of Definitions, each known by a digest that ignores the order of keys and the spelling of strings
// and numbers. Judge says whether an item is in the set, and Compare says what differs between two sets. A Store
// keeps one server's pin in files. This package withholds nothing itself: package filter does, on its word.
package pin

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
)

// Instructions stands for a server's instructions, as if they were a list of one item without a name.
var Instructions = &mcp.List{Noun: "instructions", Field: "instructions"}

// InstructionsItem returns that item.
func InstructionsItem(text string) mcp.Item { return mcp.Item{JSON: rawjson.String(text)} }

// Definition is one tool or prompt, or the instructions.
type Definition struct {
	Kind   string        `json:"kind"` // the Noun of its list
	Name   string        `json:"name"`
	Digest string        `json:"sha256"`
	JSON   rawjson.Value `json:"definition"` // canonical, and with the run's secrets masked
}

// Define returns an item's definition.
func Define(list *mcp.List, item mcp.Item) Definition {
	canonical := item.JSON.Canonical()
	return Definition{list.Noun, secret.Mask(item.ID), digest(canonical.Raw()), secret.MaskJSON(canonical)}
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// subject is what a definition defines. One may have several, as when a server words it anew for each era.
type subject struct{ kind, name string }

func (d Definition) subject() subject { return subject{d.Kind, d.Name} }

// Pin is what was approved. One that could not be read has Err set, and approves nothing.
type Pin struct {
	Definitions []Definition
	Err         error
	// Version differs between any two pins that approve different things.
	Version string

	owner     string           // the first key of the store that saved it
	digests   map[subject]bool // by kind and digest
	bySubject map[subject][]Definition
}

// New returns the pin that approves these definitions. It leaves out repeats.
func New(definitions []Definition) *Pin {
	p := &Pin{digests: map[subject]bool{}, bySubject: map[subject][]Definition{}}
	for _, d := range definitions {
		if !p.has(d.Kind, d.Digest) {
			p.Definitions = append(p.Definitions, d)
			p.digests[subject{d.Kind, d.Digest}] = true
			p.bySubject[d.subject()] = append(p.bySubject[d.subject()], d)
		}
	}
	return p
}

func (p *Pin) has(kind, digest string) bool { return p.digests[subject{kind, digest}] }

// Verdict says how a definition stands to a pin.
type Verdict string

// The verdicts. --json prints these names.
const (
	Approved Verdict = "approved"
	Added    Verdict = "new"
	Changed  Verdict = "changed"
	Removed  Verdict = "removed"
)

// Judge holds an item to the pin, as a server lists it on a revision.
func (p *Pin) Judge(list *mcp.List, item mcp.Item, revision mcp.Revision) Verdict {
	canonical := item.JSON.Canonical()
	pinned := p.bySubject[subject{list.Noun, item.ID}]
	isSame := func(d Definition) bool { return withoutLaterFields(d.JSON, canonical, revision).Equal(canonical) }
	switch {
	case p.has(list.Noun, digest(canonical.Raw())), slices.ContainsFunc(pinned, isSame):
		return Approved
	case pinned == nil:
		return Added
	}
	return Changed
}

// laterFields are those that a server may leave out on a revision before the one that brought them.
var laterFields = []struct {
	name  string
	since mcp.Revision
}{
	{"annotations", mcp.Revision20250326},
	{"title", mcp.Revision20250618}, {"outputSchema", mcp.Revision20250618}, {"_meta", mcp.Revision20250618},
	{"icons", mcp.Revision20251125}, {"execution", mcp.Revision20251125},
}

func withoutLaterFields(pinned, listed rawjson.Value, revision mcp.Revision) rawjson.Value {
	for _, field := range laterFields {
		if pinned.IsObject() && revision.Known() && revision < field.since && !listed.Get(field.name).Exists() {
			pinned = pinned.With(field.name, rawjson.Value{})
		}
	}
	return pinned
}

// Change is one difference between two pins.
type Change struct {
	Verdict Verdict       `json:"change"`
	Kind    string        `json:"kind"`
	Name    string        `json:"name"`
	Now     rawjson.Value `json:"definition,omitzero"`
	Was     rawjson.Value `json:"was,omitzero"`
}

// Compare returns all that next approves and p does not, and then what is gone.
func (p *Pin) Compare(next *Pin) (changes []Change) {
	for _, d := range next.Definitions {
		switch was := p.bySubject[d.subject()]; {
		case p.has(d.Kind, d.Digest):
		case was == nil:
			changes = append(changes, Change{Verdict: Added, Kind: d.Kind, Name: d.Name, Now: d.JSON})
		default:
			changes = append(changes, Change{Changed, d.Kind, d.Name, d.JSON, was[0].JSON})
		}
	}
	for _, d := range p.Definitions {
		if next.bySubject[d.subject()] == nil {
			changes = append(changes, Change{Verdict: Removed, Kind: d.Kind, Name: d.Name, Was: d.JSON})
		}
	}
	return changes
}
