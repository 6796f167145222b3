package check

import (
	"fmt"
	"slices"
	"sync"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
)

// findings collects from many goroutines. A rule reports on a subject once.
type findings struct {
	mu      sync.Mutex
	list    []Finding
	index   map[findingKey]int
	skipped []string // what could not be judged, and why
}

type findingKey struct {
	rule    *Rule
	subject string
}

func (f *findings) add(finding Finding) {
	f.mu.Lock()
	defer f.mu.Unlock()
	key := findingKey{finding.Rule, finding.Subject}
	if i, known := f.index[key]; known {
		for _, revision := range finding.Revisions {
			if !slices.Contains(f.list[i].Revisions, revision) {
				f.list[i].Revisions = append(slices.Clip(f.list[i].Revisions), revision)
			}
		}
		return
	}
	if f.index == nil {
		f.index = map[findingKey]int{}
	}
	f.index[key] = len(f.list)
	f.list = append(f.list, finding)
}

func (f *findings) report(rule *Rule, subject, format string, args ...any) {
	f.add(Finding{Rule: rule, Subject: subject, Message: fmt.Sprintf(format, args...)})
}

func (f *findings) reporter(rule *Rule) reporter {
	return func(subject, format string, args ...any) { f.report(rule, subject, format, args...) }
}

func (f *findings) skip(format string, args ...any) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if note := fmt.Sprintf(format, args...); !slices.Contains(f.skipped, note) {
		f.skipped = append(f.skipped, note)
	}
}

// snapshot returns what has been collected so far.
func (f *findings) snapshot() (list []Finding, skipped []string) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clip(f.list), slices.Clone(f.skipped)
}

// merge takes over the findings of one revision.
func (f *findings) merge(other *findings, revision mcp.Revision) {
	list, skipped := other.snapshot()
	revisions := []mcp.Revision{revision}
	for _, finding := range list {
		if revision != "" {
			finding.Revisions = revisions
		}
		f.add(finding)
	}
	for _, note := range skipped {
		f.skip("%s", note)
	}
}

func (f *findings) hasError() bool {
	list, _ := f.snapshot()
	return slices.ContainsFunc(list, func(finding Finding) bool { return finding.Rule.Level == Error })
}

func (f *findings) hasAbout(subject string) bool {
	list, _ := f.snapshot()
	return slices.ContainsFunc(list, func(finding Finding) bool { return finding.Subject == subject })
}

// brief shortens a server's text for a subject or a message.
func brief(text string) string { return fault.Excerpt(text, 100) }

// show words a value for a message.
func show(v rawjson.Value) string {
	if !v.Exists() {
		return "missing"
	}
	return brief(v.OneLine())
}
