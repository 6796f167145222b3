package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"mcpry/internal/agent/llm"
	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
)

// Tool is a server's tool as it is offered to a model.
type Tool struct {
	mcp.Item
	Server  *Server
	Name    string // what the model calls it; it never changes during a conversation
	LeftOut bool   // the model's provider has refused it

	origin    string // tells the model what Name no longer does
	always    bool
	fitted    llm.FittedSchema
	fittedFor *llm.Model
}

// serverOffer is what one server last listed.
type serverOffer struct {
	server             *Server
	name, instructions string
	items              []mcp.Item
	err                error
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
	a.update(offers)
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
	return serverOffer{server, cmp.Or(c.Server().Name(), "unnamed"), c.Server().Instructions, items, err}
}

func (b *toolbox) update(offers []serverOffer) {
	if b.known == nil {
		b.known, b.names = map[toolKey]*Tool{}, llm.Names{}
	}
	b.offers = offers
	b.listedAt = time.Now()
	b.listed = nil
	seen, servers, serverNames := map[toolKey]bool{}, map[string]int{}, map[*Server]string{}
	for _, offer := range offers {
		serverNames[offer.server] = offer.name
		for _, item := range offer.items {
			key := toolKey{offer.server, item.ID}
			if item.ID == "" || seen[key] {
				continue
			}
			seen[key] = true
			servers[item.ID]++
			tool := cmp.Or(b.known[key], new(Tool))
			if tool.JSON.Raw() != item.JSON.Raw() { // an approval was for the tool as it was then
				*tool = Tool{Item: item, Server: offer.server, Name: tool.Name, origin: tool.origin}
			}
			b.known[key] = tool
			b.listed = append(b.listed, tool)
		}
	}
	for _, tool := range b.listed { // a name that is fine as it is comes before one that is made to look like it
		if tool.Name == "" && servers[tool.ID] == 1 && llm.IsName(tool.ID) && !b.names[tool.ID] {
			tool.Name = b.names.Claim(tool.ID)
		}
	}
	b.byName = make(map[string]*Tool, len(b.listed))
	for _, tool := range b.listed {
		if tool.Name == "" {
			b.rename(tool, serverNames[tool.Server], servers[tool.ID] > 1)
		}
		b.byName[tool.Name] = tool
	}
}

func (b *toolbox) rename(tool *Tool, serverName string, isShared bool) {
	const longestPrefix = 20
	wanted := tool.ID
	if isShared {
		wanted = strings.TrimSuffix(fault.Excerpt(serverName, longestPrefix), "…") + "__" + wanted
	}
	tool.Name = b.names.Claim(wanted)
	if len(tool.Name) != len(tool.ID) {
		tool.origin = fmt.Sprintf("(The tool %s of the server %s.)", tool.ID, serverName)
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
			WithHint("offer fewer with --hide GLOB")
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
