package agent

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"mcpry/internal/mcp/search"
	"mcpry/internal/rawjson"
)

const (
	// mostFound is the number of tools that one search adds to the offer.
	mostFound = 5
	// carriedTokens bounds the found tools that stay on offer for the next question.
	carriedTokens = 2000
)

// Searches reports whether the model must find its tools, rather than being told of them all.
func (a *Agent) Searches(ctx context.Context) bool {
	if a.SearchIsChosen {
		return a.Search
	}
	tools := a.describe(a.Model, a.Usable())
	return a.refusedAll || len(tools) > a.mostTools() || toolsTokens(tools) > a.context(ctx)/4
}

// mostTools is how many of the server's tools the model takes beside the agent's own two.
func (a *Agent) mostTools() int { return cmp.Or(a.Model.MaxTools(), math.MaxInt) - 2 }

// offer returns the tools of the next request. They keep the order of their list, which spares the server's cache.
func (a *Agent) offer(ctx context.Context) []*Tool {
	tools := a.Usable()
	if a.Searches(ctx) {
		tools = slices.DeleteFunc(tools, func(tool *Tool) bool { return !slices.Contains(a.found, tool) })
		tools = append(tools, a.finder)
	}
	if len(a.kept) > 0 {
		tools = append(tools, a.reader)
	}
	return tools
}

// newFinder returns the gateway's tool for searching. Its others are not needed, since what it finds is offered.
func (a *Agent) newFinder() *Tool {
	definition := search.Finder(a.Session.Server.SearchedNames())
	description := definition.Description() + " You can then call the tools that it finds."
	return a.newOwnTool(definition.ID, description, definition.InputSchema(), a.findTools)
}

// findTools answers with names alone, since the next request describes those tools.
func (a *Agent) findTools(ctx context.Context, arguments rawjson.Value) (string, error) {
	query := arguments.Get("query").Text()
	if err := search.CheckQuery(query); err != nil {
		return "", err
	}
	var entries []search.Entry
	for _, tool := range a.Usable() {
		entries = append(entries, search.Entry{Tool: tool.Item})
	}
	var names []string
	for _, hit := range slices.Backward(search.NewIndex(entries).Search(query, mostFound)) {
		a.bringForward(a.known[hit.Tool.ID])
		names = slices.Insert(names, 0, a.found[0].Name)
	}
	a.trimFound(a.context(ctx)/4, 1)
	switch report := "Found " + strings.Join(names, ", ") + ". "; {
	case names == nil:
		return "No tool matches. Try other words, or a server's name.", nil
	case len(a.found) < len(names):
		return report + "Only the first ones fit among your tools. To get another, search for its name.", nil
	default:
		return report + "Now call the one that suits.", nil
	}
}

// bringForward puts a tool on offer, as the last one to be taken off it again.
func (b *toolbox) bringForward(tool *Tool) {
	others := slices.DeleteFunc(b.found, func(other *Tool) bool { return other == tool })
	b.found = slices.Insert(others, 0, tool)
}

// trimFound keeps as many of the tools last found or used as a number of tokens holds, but no fewer than least.
func (a *Agent) trimFound(room, least int) {
	for i := range a.found {
		room -= toolsTokens(a.describe(a.Model, a.found[i:i+1]))
		if i >= least && (room < 0 || i >= a.mostTools()) {
			a.found = a.found[:i]
			return
		}
	}
}
