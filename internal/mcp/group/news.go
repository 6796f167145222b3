package group

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/server"
	"mcpry/internal/rawjson"
)

// notify takes a member's notification.
func (m *member) notify(n *jsonrpc.Message) {
	if meta := n.Params.Get("_meta"); meta.Get(mcp.MetaSubscriptionID).Exists() { // it names our subscription
		n = n.With("params", mcp.WithMeta(n.Params, mcp.MetaSubscriptionID, rawjson.Value{}))
	}
	switch {
	case n.Method == mcp.NotifyLog:
		m.passLog(n)
	case strings.HasPrefix(n.Method, "notifications/tasks"): // its tasks are ours to follow
	default:
		m.outdate(n.Method)
		m.conn.announce(n)
	}
}

// announce tells the client of a change: at once in the earlier era, and else on each subscription that wants it.
func (c *conn) announce(n *jsonrpc.Message) {
	if revision, _ := c.client(); !revision.Stateless() {
		c.Notify(n)
		return
	}
	c.mu.Lock()
	listeners := slices.Collect(maps.Keys(c.listeners))
	c.mu.Unlock()
	for _, r := range listeners {
		wanted := r.Params.Get("notifications")
		capability, _, _ := strings.Cut(strings.TrimPrefix(n.Method, "notifications/"), "/")
		isWanted := wanted.Get(capability + "ListChanged").Bool()
		if n.Method == mcp.NotifyResourceUpdated {
			isWanted = slices.Contains(wanted.Get("resourceSubscriptions").Texts(), n.Params.Get("uri").Text())
		}
		if isWanted {
			r.Notify(n.With("params", mcp.WithMeta(n.Params, mcp.MetaSubscriptionID, r.ID)))
		}
	}
}

// listen holds a stateless client's subscription open.
func (c *conn) listen(r *server.Request) {
	c.raiseLogLevel(r.Params.Get("_meta", mcp.MetaLogLevel).Text())
	accepted := r.Params.Get("notifications").With("taskIds", rawjson.Value{})
	if uris := accepted.Get("resourceSubscriptions"); uris.IsSet() {
		var subscribed []string
		for _, uri := range uris.Texts() {
			if c.subscribe(r.Context(), uri) == nil {
				subscribed = append(subscribed, uri)
				defer c.unsubscribe(uri)
			}
		}
		accepted = accepted.With("resourceSubscriptions", rawjson.From(subscribed))
	}
	params := mcp.WithMeta(rawjson.Object(rawjson.Field("notifications", accepted)), mcp.MetaSubscriptionID, r.ID)
	r.Notify(jsonrpc.NewNotification(mcp.NotifyListening, params))
	c.mu.Lock()
	c.listeners[r] = true
	c.mu.Unlock()
	<-r.Context().Done()
	c.mu.Lock()
	delete(c.listeners, r)
	c.mu.Unlock()
}

func (c *conn) answerSubscribe(r *server.Request) {
	uri := r.Params.Get("uri").Text()
	c.mu.Lock()
	isSubscribed := c.subscriptions[uri] != nil
	c.mu.Unlock()
	if r.Method == mcp.MethodUnsubscribe {
		c.unsubscribe(uri)
	} else if !isSubscribed {
		if err := c.subscribe(r.Context(), uri); err != nil {
			refuse(r, err)
			return
		}
	}
	r.Reply(rawjson.EmptyObject)
}

// subscription is our one subscription to a resource, however many the client has.
type subscription struct {
	users int
	life  context.Context
	stop  context.CancelFunc
}

// subscribe returns once a resource's updates are on their way.
func (c *conn) subscribe(ctx context.Context, uri string) error {
	c.mu.Lock()
	s := c.subscriptions[uri]
	if s == nil {
		s = &subscription{}
		s.life, s.stop = context.WithCancel(c.ctx)
		c.subscriptions[uri] = s
	}
	s.users++
	isFirst := s.users == 1
	c.mu.Unlock()
	if !isFirst {
		return nil
	}
	err := unknown(mcp.Resources, uri)
	if owners := c.ownersOf(ctx, uri); len(owners) > 0 {
		outcome := make(chan error, 1)
		go owners[0].watch(s.life, uri, outcome)
		err = <-outcome
	}
	if err != nil {
		c.unsubscribe(uri)
	}
	return err
}

func (c *conn) unsubscribe(uri string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s := c.subscriptions[uri]; s != nil && s.users > 1 {
		s.users--
	} else if s != nil {
		s.stop()
		delete(c.subscriptions, uri)
	}
}

// watch subscribes to a resource until ctx ends, and again whenever the member has started anew. It reports
// how the first attempt went.
func (m *member) watch(ctx context.Context, uri string, outcome chan<- error) {
	var first sync.Once
	report := func(err error) { first.Do(func() { outcome <- err }) }
	for ctx.Err() == nil {
		c, err := m.use(ctx)
		if err == nil {
			err = c.Watch(ctx, []string{uri}, func() { report(nil) })
		}
		report(err)
		m.mu.Lock()
		restarted := m.restarted
		m.mu.Unlock()
		if running := m.running(); running == nil || running == c {
			select {
			case <-restarted:
			case <-ctx.Done():
			}
		}
	}
	report(ctx.Err())
}
