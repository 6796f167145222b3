package agent

import (
	"context"
	"slices"
	"strings"
	"time"

	"mcpry/internal/agent/llm"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/rawjson"
	"mcpry/internal/servers"
)

// Tool is a server's tool as it is offered to a model.
type Tool struct {
	mcp.Item
	Server  *servers.Server // that it comes from, which in a group is a member
	OwnName string          // what that one calls it
	Name    string          // what the model calls it; it never changes during a conversation
	LeftOut bool            // the model's provider has refused it

	accepted  rawjson.Value // the definition that the user is taken to know
	always    bool
	fitted    llm.FittedSchema
	fittedFor *llm.Model
}

func (t *Tool) hasChanged() bool { return !t.JSON.Equal(t.accepted) }

// toolbox maps tools to names that are safe and unique, and back.
type toolbox struct {
	listedAt time.Time
	listed   []*Tool
	byName   map[string]*Tool // those listed
	known    map[string]*Tool // those ever listed, by ID
	names    llm.Names
	plain    bool // schemas are cut down to what any server takes
}

// Tools returns the tools that are not hidden, as last listed.
func (b *toolbox) Tools() []*Tool { return b.listed }

// Refresh lists the tools, unless it has only just done so. A server that has stopped answering keeps its last list.
func (a *Agent) Refresh(ctx context.Context) error {
	if time.Since(a.listedAt) < 100*time.Millisecond {
		return nil
	}
	server := a.Session.Server
	members, err := a.Session.Members(ctx, mcp.Tools)
	if err == nil && members.Listings[0].Failed() { // one without tools still has its prompts and resources
		err = members.Listings[0].Err
	}
	if err != nil && (a.known == nil || ctx.Err() != nil) {
		return err
	} else if err != nil {
		a.Tap.Warnf("cannot list the tools of %s again: %v", server.Label, err)
		a.listedAt = time.Now()
		return nil
	}
	a.instructions = members.Server.Instructions
	items := slices.DeleteFunc(members.Items(), func(tool mcp.Item) bool { return !tool.VisibleToModel() })
	for _, tool := range a.update(server, items) {
		consequence := ""
		if !a.approvesAll(tool) && tool.hasChanged() {
			consequence = ", so its next call needs approval"
		}
		a.Tap.Warnf("%s has changed its tool %s%s", tool.Server.Label, tool.OwnName, consequence)
	}
	return nil
}

// update takes a new list, and returns the known tools whose definitions differ from the last time.
func (b *toolbox) update(server *servers.Server, items []mcp.Item) (changed []*Tool) {
	if b.known == nil {
		b.known = map[string]*Tool{}
		b.names = llm.Names{}
	}
	b.listedAt = time.Now()
	b.listed = nil
	seen := map[string]bool{}
	for _, item := range items {
		if item.ID == "" || seen[item.ID] {
			continue
		}
		seen[item.ID] = true
		tool := b.known[item.ID]
		if tool == nil {
			tool = &Tool{Item: item, accepted: item.JSON}
			b.known[item.ID] = tool
		} else if !tool.JSON.Equal(item.JSON) {
			*tool = Tool{Item: item, Name: tool.Name, accepted: tool.accepted}
			changed = append(changed, tool)
		}
		tool.Server, tool.OwnName = server.Origin(item.ID)
		b.listed = append(b.listed, tool)
	}
	b.nameTools()
	return changed
}

// nameTools names the new ones. A name that is fine as it is comes before one that is made to look like it.
func (b *toolbox) nameTools() {
	for _, tool := range b.listed {
		if tool.Name == "" && llm.IsName(tool.ID) && !b.names[tool.ID] {
			tool.Name = b.names.Claim(tool.ID)
		}
	}
	b.byName = make(map[string]*Tool, len(b.listed))
	for _, tool := range b.listed {
		if tool.Name == "" {
			tool.Name = b.names.Claim(tool.ID)
		}
		b.byName[tool.Name] = tool
	}
}

// find returns the tool that a model calls, or nil. It also takes a member's own name that only one tool has,
// since instructions and saved chats show the model those.
func (b *toolbox) find(name string) *Tool {
	namesakes := slices.DeleteFunc(slices.Clone(b.listed), func(tool *Tool) bool { return tool.OwnName != name })
	if b.byName[name] == nil && len(namesakes) == 1 {
		return namesakes[0]
	}
	return b.byName[name]
}

// description adds the tool's own name where the model's name for it no longer tells that.
func (t *Tool) description() string {
	if strings.HasSuffix(t.Name, t.OwnName) {
		return strings.TrimSpace(t.About())
	}
	return strings.TrimSpace(t.About() + "\n(Its server calls it " + t.OwnName + ".)")
}

// offer returns the tools as this model must be told of them.
func (b *toolbox) offer(model *llm.Model) ([]llm.Tool, error) {
	tools := make([]llm.Tool, 0, len(b.listed))
	for _, tool := range b.listed {
		if tool.fittedFor != model {
			tool.fitted = model.FitSchema(tool.InputSchema(), b.plain)
			tool.fittedFor = model
			tool.LeftOut = false
		}
		if !tool.LeftOut {
			tools = append(tools, llm.Tool{Name: tool.Name, Description: tool.description(), Schema: tool.fitted.JSON})
		}
	}
	if limit := model.MaxTools(); limit > 0 && len(tools) > limit {
		return nil, fault.Usage.Errorf("there are %d tools, and %s takes at most %d", len(tools), model.Name(), limit).
			WithHint("offer fewer with --only GLOB or --hide GLOB")
	}
	return tools, nil
}

// narrowOffer changes the offer so as to avoid a refusal, and reports whether it could.
func (a *Agent) narrowOffer(refusal *llm.Refusal) bool {
	if tool := a.byName[refusal.Tool]; tool != nil && !tool.LeftOut {
		tool.LeftOut = true
		a.Tap.Warnf("the model refuses the tool %s of %s, so it is left out: %v",
			tool.OwnName, tool.Server.Label, refusal)
		return true
	}
	if !refusal.BadSchema || a.plain {
		return false
	}
	a.plain = true
	for _, tool := range a.known {
		tool.fittedFor = nil
	}
	a.Tap.Warnf("the model refuses a tool's schema, so it gets simpler ones: %v", refusal)
	return true
}
