package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpry/internal/agent/llm"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/rawjson"
)

// Tool is a server's tool as it is offered to a model.
type Tool struct {
	mcp.Item
	Server  *Server
	Name    string // what the model calls it; it never changes during a conversation
	LeftOut bool   // the model's provider has refused it

	origin    string        // tells the model what Name no longer does
	accepted  rawjson.Value // the definition that the user is taken to know
	always    bool
	fitted    llm.FittedSchema
	fittedFor *llm.Model
}

func (t *Tool) hasChanged() bool { return !t.JSON.Equal(t.accepted) }

// serverOffer is what one server last listed.
type serverOffer struct {
	server       *Server
	instructions string
	items        []mcp.Item
	err          error
}

type toolKey struct {
	server *Server
	id     string
}

// toolbox maps tools to names that are safe and unique, and back.
type toolbox struct {
	offers   []serverOffer
	listedAt time.Time
	listed   []*Tool
	byName   map[string]*Tool  // those listed
	known    map[toolKey]*Tool // those ever listed
	names    llm.Names
	plain    bool // schemas are cut down to what any server takes
}

// Tools returns the tools that are not hidden, as last listed.
func (b *toolbox) Tools() []*Tool { return b.listed }

// Refresh connects to all servers at once and lists their tools, unless it has
// only just done so. A server that has stopped answering keeps its last list.
func (a *Agent) Refresh(ctx context.Context) error {
	if time.Since(a.listedAt) < 100*time.Millisecond {
		return nil
	}
	offers := make([]serverOffer, len(a.Servers))
	var listing sync.WaitGroup
	for i, server := range a.Servers {
		listing.Go(func() { offers[i] = fetchOffer(ctx, server) })
	}
	listing.Wait()
	for i, offer := range offers {
		switch {
		case offer.err == nil:
		case a.offers == nil || ctx.Err() != nil:
			return offer.err
		default:
			a.Tap.Warnf("cannot list the tools of %s again: %v", offer.server.Label, offer.err)
			offers[i] = a.offers[i]
		}
	}
	for _, tool := range a.update(offers) {
		consequence := ""
		if !a.approvesAll(tool.Server) && tool.hasChanged() {
			consequence = ", so its next call needs approval"
		}
		a.Tap.Warnf("%s has changed its tool %s%s", tool.Server.Label, tool.ID, consequence)
	}
	return nil
}

func fetchOffer(ctx context.Context, server *Server) serverOffer {
	c, err := server.Session.Client(ctx)
	if err != nil {
		return serverOffer{server: server, err: err}
	}
	items, err := c.List(ctx, mcp.Tools)
	if errors.Is(err, client.ErrUnsupported) { // its prompts and resources are still of use
		err = nil
	}
	items = slices.DeleteFunc(slices.Clone(items), func(tool mcp.Item) bool { return !tool.VisibleToModel() })
	return serverOffer{server: server, instructions: c.Server().Instructions, items: items, err: err}
}

// update takes new lists, and returns the known tools whose definitions differ from the last time.
func (b *toolbox) update(offers []serverOffer) (changed []*Tool) {
	if b.known == nil {
		b.known = map[toolKey]*Tool{}
		b.names = llm.Names{}
	}
	b.offers = offers
	b.listedAt = time.Now()
	b.listed = nil
	seen := map[toolKey]bool{}
	for _, offer := range offers {
		for _, item := range offer.items {
			key := toolKey{offer.server, item.ID}
			if item.ID == "" || seen[key] {
				continue
			}
			seen[key] = true
			tool := b.known[key]
			if tool == nil {
				tool = &Tool{Item: item, Server: offer.server, accepted: item.JSON}
				b.known[key] = tool
			} else if !tool.JSON.Equal(item.JSON) {
				*tool = Tool{
					Item:     item,
					Server:   tool.Server,
					Name:     tool.Name,
					origin:   tool.origin,
					accepted: tool.accepted,
				}
				changed = append(changed, tool)
			}
			b.listed = append(b.listed, tool)
		}
	}
	b.nameTools()
	return changed
}

// nameTools names the new ones. A name that is fine as it is comes before one that is made to look like it.
func (b *toolbox) nameTools() {
	servers := map[string]int{}
	for _, tool := range b.listed {
		servers[tool.ID]++
	}
	for _, tool := range b.listed {
		if tool.Name == "" && servers[tool.ID] == 1 && llm.IsName(tool.ID) && !b.names[tool.ID] {
			tool.Name = b.names.Claim(tool.ID)
		}
	}
	b.byName = make(map[string]*Tool, len(b.listed))
	for _, tool := range b.listed {
		if tool.Name == "" {
			b.rename(tool, servers[tool.ID] > 1)
		}
		b.byName[tool.Name] = tool
	}
}

func (b *toolbox) rename(tool *Tool, isShared bool) {
	wanted := tool.ID
	if isShared {
		wanted = tool.Server.member + "__" + wanted
	}
	tool.Name = b.names.Claim(wanted)
	if len(tool.Name) != len(tool.ID) {
		tool.origin = fmt.Sprintf("(The tool %s of the server %s.)", tool.ID, tool.Server.member)
	}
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
			description := strings.TrimSpace(tool.About() + "\n" + tool.origin)
			tools = append(tools, llm.Tool{Name: tool.Name, Description: description, Schema: tool.fitted.JSON})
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
		a.Tap.Warnf("the model refuses the tool %s of %s, so it is left out: %v", tool.ID, tool.Server.Label, refusal)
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
