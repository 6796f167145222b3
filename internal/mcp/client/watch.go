package client

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"mcpry/internal/fault"
	"mcpry/internal/mcp"
	"mcpry/internal/mcp/jsonrpc"
	"mcpry/internal/mcp/transport"
	"mcpry/internal/rawjson"
)

// SetLogLevel asks for log messages of this level and above.
func (c *Client) SetLogLevel(ctx context.Context, level string) error {
	if c.server.Revision.Stateless() {
		c.meta.Store(new(c.statelessMeta(level)))
		return nil
	}
	if err := c.Require("logging"); err != nil {
		return err
	}
	_, err := c.Request(ctx, mcp.MethodSetLogLevel, rawjson.Object(textField("level", level)))
	return err
}

// Watch has changes to the lists and to these resources sent to Options.Notify,
// until ctx or the connection ends. It calls ready once they are on their way.
func (c *Client) Watch(ctx context.Context, uris []string, ready func()) error {
	if len(uris) > 0 && !c.server.Supports("resources", "subscribe") {
		return c.unsupported("subscribing to resources")
	}
	if c.server.Revision.Stateless() {
		return c.listen(ctx, uris, sync.OnceFunc(ready))
	}
	for _, uri := range uris {
		params := rawjson.Object(textField("uri", uri))
		if _, err := c.Request(ctx, mcp.MethodSubscribe, params); err != nil {
			return err
		}
		defer c.parting(mcp.MethodUnsubscribe, params)
	}
	ready()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-c.Done():
		return c.Err()
	}
}

type subscriptionFilter struct {
	Tools     bool     `json:"toolsListChanged,omitzero"`
	Prompts   bool     `json:"promptsListChanged,omitzero"`
	Resources bool     `json:"resourcesListChanged,omitzero"`
	URIs      []string `json:"resourceSubscriptions,omitempty"`
}

// listen keeps a subscriptions/listen request open, and renews one that breaks.
func (c *Client) listen(ctx context.Context, uris []string, ready func()) error {
	announces := func(list *mcp.List) bool { return c.server.Supports(list.Capability, "listChanged") }
	filter := subscriptionFilter{announces(mcp.Tools), announces(mcp.Prompts), announces(mcp.Resources), uris}
	params := withMeta(rawjson.Object(rawjson.Field("notifications", rawjson.From(filter))), *c.meta.Load())
	outage := &transport.Outage{Tap: c.options.Tap, Server: c.options.Label}
	acknowledged := func(accepted rawjson.Value) {
		outage.End()
		for _, uri := range uris {
			if !slices.Contains(accepted.Get("resourceSubscriptions").Texts(), uri) {
				c.warn("subscribe "+uri, "%s will not report changes to %s", c.options.Label, uri)
			}
		}
		ready()
	}
	for {
		err := c.listenOnce(ctx, params, acknowledged)
		if c.Err() != nil || !outage.Note(err) && !errors.Is(err, transport.ErrBroken) {
			return err
		}
		c.options.Tap.Stepf("the subscription broke; opening it again")
		transport.Sleep(ctx, time.Second)
	}
}

func (c *Client) listenOnce(ctx context.Context, params rawjson.Value, acknowledged func(rawjson.Value)) error {
	k := c.newCall()
	silence := time.NewTimer(c.options.Timeout)
	defer silence.Stop()
	c.subscriptions.Add(k.id, func(accepted rawjson.Value) {
		silence.Stop()
		acknowledged(accepted)
	})
	defer c.subscriptions.Take(k.id)

	var result outcome
	select {
	case result = <-c.send(ctx, k, mcp.MethodListen, params).done:
	case <-ctx.Done():
		result = c.abandon(k, ctx.Err())
	case <-silence.C:
		err := fault.Timeout.Errorf("%s was not acknowledged within %s", mcp.MethodListen, c.options.Timeout)
		result = c.abandon(k, err.WithHint("allow longer with --timeout"))
	}
	_, err := result.result()
	return err
}

func (c *Client) acknowledge(params rawjson.Value) {
	if acknowledged, ok := c.subscriptions.Get(params.Get("_meta", mcp.MetaSubscriptionID)); ok {
		acknowledged(params.Get("notifications"))
	}
}

// endSubscription takes the cancellation by which a server tears a subscription down. No reply need follow it.
func (c *Client) endSubscription(cancellation rawjson.Value) {
	id := cancellation.Get("requestId")
	if _, ok := c.subscriptions.Take(id); ok {
		reason := cmp.Or(cancellation.Get("reason").Text(), "no reason given")
		c.options.Tap.Warnf("%s cancelled the subscription: %s", c.options.Label, fault.Excerpt(reason, 200))
		c.settle(id, outcome{reply: jsonrpc.NewResult(id, rawjson.EmptyObject)})
	}
}
