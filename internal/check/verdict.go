package check

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/filter"
	"mcpry/internal/rawjson"
	"mcpry/internal/secret"
	"mcpry/internal/sys/textfile"
)

// Verdict is what a check or an audit has found.
type Verdict struct {
	Findings []Finding `json:"findings"` // errors, warnings and then notes, with those of one rule together
	Errors   int       `json:"errors"`
	Warnings int       `json:"warnings"`
	Notes    int       `json:"notes"`
	Ignored  int       `json:"ignored"`
	Known    int       `json:"known"`   // left out because the baseline has them
	Skipped  []string  `json:"skipped"` // what could not be judged, and why
	Failed   bool      `json:"-"`       // it should fail a build
	Stopped  error     `json:"-"`       // why a server could not be examined
	Seen     Baseline  `json:"-"`       // all that was found, known or not, as the baseline of a later run
	strict   bool
}

// Baseline is a set of findings that are known. Two findings are the same if their server, rule and subject are.
// The message plays no part, since it may hold a count or a time that differs on each run.
type Baseline map[identity]bool

type identity struct{ server, rule, subject string }

// ReadBaseline reads the saved JSON of a check or an audit.
func ReadBaseline(path string) (Baseline, error) {
	data, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	saved, err := rawjson.ParseBytes(data)
	if !saved.Get("findings").IsArray() {
		why := cmp.Or(err, errors.New(`it has no list named "findings"`))
		return nil, fault.Usage.Errorf("%s does not hold the findings of a check or an audit: %w", path, why).
			WithHint("save the output of --json in it, from a run without --baseline")
	}
	known := Baseline{}
	for f := range saved.Get("findings").Items() {
		for _, subject := range append(f.Get("subjects").Texts(), f.Get("subject").Text()) {
			known[identity{f.Get("server").Text(), f.Get("rule").Text(), subject}] = true
		}
	}
	return known, nil
}

// Fails reports whether a finding is one of those that fail a build.
func (v Verdict) Fails(f Finding) bool {
	return f.Rule.Level == Error || v.strict && f.Rule.Level == Warning
}

// verdict masks, sifts, folds and orders findings. It leaves the names of rules alone, since scripts depend on them.
func (o Options) verdict(found []Finding, skipped []string) Verdict {
	v := Verdict{Seen: make(Baseline, len(found)), strict: o.Strict}
	var kept, ignored, known causes
	for _, f := range found {
		isIgnored := o.ignores(f)
		f.level = o.levelOf(f)
		f.Server, f.Subject, f.Message = secret.Mask(f.Server), secret.Mask(f.Subject), secret.Mask(f.Message)
		f.tool = secret.Mask(f.tool)
		id := identity{f.Server, f.Rule.Name, f.Subject}
		v.Seen[id] = true
		switch {
		case f.Rule.Hosts != nil && !hostChoice(o.Hosts).hasAny(f.Rule.Hosts...):
		case isIgnored:
			ignored.add(f)
		case o.Baseline[id]:
			known.add(f)
		default:
			kept.add(f)
		}
	}
	byLevel := kept.byLevel()
	v.Findings = slices.Concat(byLevel[Error], byLevel[Warning], byLevel[Note])
	v.Errors, v.Warnings, v.Notes = len(byLevel[Error]), len(byLevel[Warning]), len(byLevel[Note])
	v.Ignored, v.Known = len(ignored.list), len(known.list)
	v.Failed = slices.ContainsFunc(v.Findings, v.Fails)
	for _, gap := range skipped {
		v.Skipped = append(v.Skipped, secret.Mask(gap))
	}
	return v
}

func (o Options) levelOf(f Finding) Level {
	if len(o.Hosts) > 0 && f.Rule.Hosts != nil {
		return cmp.Or(f.level, Warning)
	}
	return cmp.Or(f.level, f.Rule.Level)
}

func (o Options) ignores(f Finding) bool {
	return slices.ContainsFunc(o.Ignore, func(ignored string) bool {
		rule, glob, hasGlob := strings.Cut(ignored, ":")
		return rule == f.Rule.Name && (!hasGlob || f.tool != "" && filter.Matches(glob, f.tool, f.Server))
	})
}

// causes folds the findings that have one cause into one, which then has several places.
type causes struct {
	list  []Finding
	index map[cause]int
}

type cause struct {
	rule                  *Rule
	level                 Level
	newest                mcp.Revision
	server, part, message string
}

func (c *causes) add(f Finding) {
	if c.index == nil {
		c.index = map[cause]int{}
	}
	_, path, _ := strings.Cut(f.Subject, ": ") // as in "tools/list: result.ttlMs"
	key := cause{f.Rule, f.level, cmp.Or(f.Revisions...), f.Server, cmp.Or(f.part, path), f.Message}
	i, isKnown := c.index[key]
	if !isKnown {
		i = len(c.list)
		c.index[key] = i
		c.list = append(c.list, f)
	}
	c.list[i].Places = append(c.list[i].Places, Place{f.tool, f.Subject})
}

// byLevel returns the findings of each level in the order of the rules. Each gets a copy of its rule at its own level.
func (c *causes) byLevel() map[Level][]Finding {
	byRule := map[*Rule][]Finding{}
	for _, f := range c.list {
		byRule[f.Rule] = append(byRule[f.Rule], f)
	}
	byLevel := map[Level][]Finding{}
	for _, rule := range Rules() {
		for _, f := range byRule[rule] {
			f.SDK = sdkBehind(f)
			f.Rule = new(*rule)
			f.Rule.Level = f.level
			byLevel[f.level] = append(byLevel[f.level], f)
		}
	}
	return byLevel
}
