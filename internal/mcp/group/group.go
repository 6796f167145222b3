// Package group offers several servers as one. It is a server that wraps servers.
//
// Towards its client a Group is a server.Handler, and towards each member it is a client.Client. Each side
// speaks its own revision, so any client works with any member. A request for a member becomes a job, which
// carries the member's progress, questions and result back in the form that the client's era has for them.
//
// A member starts when it is first needed. With a Cache that is its first call, since lists come from there.
// Bridge uses the same code for a single server, and only where the eras differ.
package group

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/client"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/server"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// Group is several servers as one. Tools and prompts are named MEMBER__name, and resources keep their URIs.
type Group struct {
	Name    string
	Members []Member
	// Patience is how long a list waits for a member. One that takes longer is announced when it comes.
	Patience time.Duration
	// ManyClients says that a connection may carry the requests of several clients.
	ManyClients bool
	// Attended says that a person waits for each list, so none tries a member again that has failed to start.
	Attended bool
	// NeedsAll fails a list that a member would be left out of.
	NeedsAll bool

	isBridge bool     // the one member is offered as it is
	ownNames sync.Map // the name of a tool in the group, to that in its member
}

// Member is one server of a group.
type Member struct {
	Name    string // within [A-Za-z0-9_-], without "__"
	Dialer  transport.Dialer
	Options client.Options // for its connections; the group sets those that concern its own client
	Cache   Cache          // nil to ask the server each time
	// Follow, if set, has changed called until ctx ends, whenever the member comes to offer something else though
	// it may not run, as under a new pin. It must not block.
	Follow func(ctx context.Context, changed func())
}

// Cache keeps what a member said between runs, in parts such as "tools".
type Cache interface {
	// Load returns a part, or an absent value. One that is old is still used, and asked for again.
	Load(part string) (value rawjson.Value, isOld bool)
	Store(part string, value rawjson.Value)
}

const separator = "__"

// MetaAsker is the key in a question's _meta that holds the name of the member that asks.
const MetaAsker = "mcpry/member"

// Origin returns the index of the member that a tool of the group comes from, and the tool's name there.
func (g *Group) Origin(tool string) (member int, ownName string, found bool) {
	prefix, rest, _ := strings.Cut(tool, separator)
	member = slices.IndexFunc(g.Members, func(m Member) bool { return m.Name == prefix })
	if own, isRenamed := g.ownNames.Load(tool); isRenamed {
		rest = own.(string)
	}
	return member, rest, member >= 0
}

// Dial opens a connection. It starts no member.
func (g *Group) Dial(ctx context.Context, link transport.Link) (transport.Transport, error) {
	c := g.accept(ctx, link)
	for _, m := range c.members {
		if m.Follow != nil && !g.isBridge { // a bridge's server always runs, and says so itself
			m.Follow(c.ctx, m.refresh)
		}
	}
	return c, nil
}

// conn is one client's connection to a group, with its own connection to each member.
type conn struct {
	*server.Conn
	group   *Group
	link    transport.Link
	members []*member
	ctx     context.Context // ends with the connection
	stop    context.CancelFunc

	initialized chan struct{} // closes when a client of the earlier era may be asked things
	lastID      atomic.Int64  // of our questions

	mu            sync.Mutex
	revision      mcp.Revision  // the client's, once it has said
	capabilities  rawjson.Value // likewise
	logLevel      string
	jobs          map[string]*job // those that the client may come back for, by id
	listeners     map[*server.Request]bool
	subscriptions map[string]*subscription // by URI
}

func (g *Group) accept(ctx context.Context, link transport.Link) *conn {
	c := &conn{
		group: g, link: link, initialized: make(chan struct{}),
		jobs: map[string]*job{}, listeners: map[*server.Request]bool{}, subscriptions: map[string]*subscription{},
	}
	c.ctx, c.stop = context.WithCancel(context.WithoutCancel(ctx))
	for _, m := range g.Members {
		c.members = append(c.members, newMember(c, m))
	}
	if g.isBridge { // its tap watches the server's side
		link.Tap = nil
	}
	markInitialized := sync.OnceFunc(func() { close(c.initialized) })
	notified := func(m *jsonrpc.Message) {
		if m.Method == mcp.NotifyInitialized {
			markInitialized()
			return
		}
		c.eachRunning(func(running *client.Client) { _ = running.SendNotification(c.ctx, m.Method, m.Params) })
	}
	c.Conn = server.Handler{Answer: c.answer, Notified: notified, Closed: c.closeMembers}.Accept(link)
	return c
}

// eachRunning does something on each member that runs, and waits for none.
func (c *conn) eachRunning(do func(*client.Client)) {
	for _, m := range c.members {
		if running := m.running(); running != nil {
			go do(running)
		}
	}
}

// eachMember does something for all members at once, and returns when it is done.
func (c *conn) eachMember(do func(i int, m *member)) {
	var doing sync.WaitGroup
	for i, m := range c.members {
		doing.Go(func() { do(i, m) })
	}
	doing.Wait()
}

func (c *conn) closeMembers() {
	c.stop()
	c.eachMember(func(_ int, m *member) { m.close() })
}

// client returns what the client has said of itself.
func (c *conn) client() (revision mcp.Revision, capabilities rawjson.Value) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return cmp.Or(c.revision, mcp.LatestStateful), c.capabilities.Or(rawjson.EmptyObject)
}
