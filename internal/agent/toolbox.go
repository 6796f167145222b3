package agent

import (
	"context"
	"slices"
	"strings"
	"time"

	"mcpry/internal/agent/llm"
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
	// run answers a call of one of the agent's own tools, which reach no server and need no approval.
	run func(context.Context, rawjson.Value) (string, error)
}

func (t *Tool) hasChanged() bool { return !t.JSON.Equal(t.accepted) }

// toolbox maps tools to names that are safe and unique, and back.
type toolbox struct {
	Hidden map[string]bool // the IDs of tools that the model can neither find nor call

	listedAt time.Time
	listed   []*Tool
	byName   map[string]*Tool // those listed
	known    map[string]*Tool // those ever listed, by ID
	names    llm.Names
	plain    bool // schemas are cut down to what any server takes

	finder, reader *Tool   // the agent's own
	found          []*Tool // those on offer while the model searches, the last found or used first
	refusedAll     bool    // the model's server would not take all the tools at once
}

// Tools returns the tools as last listed.
func (b *toolbox) Tools() []*Tool { return b.listed }

// Usable returns the tools that the model may have.
func (b *toolbox) Usable() []*Tool {
	return slices.DeleteFunc(slices.Clone(b.listed), func(tool *Tool) bool { return b.Hidden[tool.ID] })
}

// newOwnTool returns a tool of the agent's own, under a name that none of the server's has.
func (b *toolbox) newOwnTool(
	name, description string, input rawjson.Value, run func(context.Context, rawjson.Value) (string, error),
) *Tool {
	name = b.names.Claim(name)
	item := mcp.Tools.Item(rawjson.Object(rawjson.Field("name", rawjson.String(name)),
		rawjson.Field("description", rawjson.String(description)), rawjson.Field("inputSchema", input)))
	return &Tool{Item: item, Server: &servers.Server{Label: "mcpry"}, OwnName: name, Name: name, run: run}
}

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
	if a.finder == nil {
		a.finder, a.reader = a.newFinder(), a.newReader()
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
			*tool = Tool{Item: item, Name: tool.Name, accepted: tool.accepted, always: tool.always}
			changed = append(changed, tool)
		}
		tool.Server, tool.OwnName = server.Origin(item.ID)
		b.listed = append(b.listed, tool)
	}
	b.nameTools()
	for id, isHidden := range b.Hidden {
		if isHidden && !seen[id] {
			b.hideRenamed(id)
		}
	}
	return changed
}

// hideRenamed keeps a tool hidden when a saved chat goes on with more or fewer servers, which adds a member's
// name to the tool's ID or takes one off.
func (b *toolbox) hideRenamed(old string) {
	for _, tool := range b.listed {
		isSame := tool.OwnName == old || strings.HasSuffix(tool.ID, "__"+old) || strings.HasSuffix(old, "__"+tool.ID)
		if _, isChosen := b.Hidden[tool.ID]; isSame && !isChosen {
			b.Hidden[tool.ID] = true
		}
	}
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
	tools := append(b.Usable(), b.finder, b.reader)
	if i := slices.IndexFunc(tools, func(tool *Tool) bool { return tool.Name == name }); i >= 0 {
		return tools[i]
	}
	namesakes := slices.DeleteFunc(tools, func(tool *Tool) bool { return tool.OwnName != name })
	if len(namesakes) == 1 && b.byName[name] == nil {
		return namesakes[0]
	}
	return nil
}

// description adds the tool's own name where the model's name for it no longer tells that.
func (t *Tool) description() string {
	if strings.HasSuffix(t.Name, t.OwnName) {
		return strings.TrimSpace(t.About())
	}
	return strings.TrimSpace(t.About() + "\n(Its server calls it " + t.OwnName + ".)")
}

// describe returns tools as this model must be told of them.
func (b *toolbox) describe(model *llm.Model, offered []*Tool) []llm.Tool {
	tools := make([]llm.Tool, 0, len(offered))
	for _, tool := range offered {
		if tool.fittedFor != model {
			tool.fitted = model.FitSchema(tool.InputSchema(), b.plain)
			tool.fittedFor = model
			tool.LeftOut = false
		}
		if !tool.LeftOut {
			tools = append(tools, llm.Tool{Name: tool.Name, Description: tool.description(), Schema: tool.fitted.JSON})
		}
	}
	return tools
}

// narrowOffer changes the offer so as to avoid a refusal, and reports whether it could.
func (a *Agent) narrowOffer(refusal *llm.Refusal) bool {
	if refusal.HasTooManyTools() && !a.refusedAll && !a.SearchIsChosen {
		a.refusedAll = true
		return true
	}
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
